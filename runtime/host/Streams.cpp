// The order among streams in the reverse sweep.
//
// If stream B waited for an event that stream A recorded, then in reverse A waits for B. An event
// may be waited for many times, so each wait records an event of its own, and the transpose of the
// record waits for them all.

#include "host/Driver.h"

#include <stdio.h>

namespace adpass::runtime {

namespace {
struct Pending {
  Pending *Next;
  void *Stream;
};

struct Waiter {
  Waiter *Next;
  void *Awaited, *Reached;
};
} // namespace

struct StreamState {
  Deferred AtClose;
  Pending *Busy;
  Waiter *Waiters;
};

ADPASS_API void __adpass_check_shadow(int PrimalStatus, int Status, const char *Function) {
  if (PrimalStatus || !Status)
    return;
  char Message[256];
  snprintf(Message, sizeof Message, "%s failed in a derivative with error %d: %s", Function, Status,
           Status < 0           ? "it is not linked into the program; add -lcudart"
           : cudaGetErrorString ? cudaGetErrorString(Status)
                                : "unknown");
  __adpass_fail(Message);
}

void synchronise(void *Stream) {
  if (cudaStreamSynchronize || cuStreamSynchronize)
    CHECKED_EITHER(cudaStreamSynchronize, Stream);
}

static void settle(StreamState &State) {
  for (; State.Busy; State.Busy = State.Busy->Next)
    synchronise(State.Busy->Stream);
}

/// The gradient is complete when a request returns, and before anything that was deferred is freed.
static void finish(Deferred *D) {
  auto &State = *reinterpret_cast<StreamState *>(D);
  settle(State);
  for (const Waiter *W = State.Waiters; W; W = W->Next)
    CHECKED_EITHER(cudaEventDestroy, W->Reached);
}

ADPASS_API void __adpass_cuda_note_pending(Tape *T, void *Stream) {
  T = T->ofRequest();
  if (!T->Streams) {
    T->Streams = place(T, StreamState{{T->FirstDeferred, finish}, nullptr, nullptr});
    T->FirstDeferred = &T->Streams->AtClose;
  }
  for (const Pending *P = T->Streams->Busy; P; P = P->Next)
    if (P->Stream == Stream)
      return;
  T->Streams->Busy = place(T, Pending{T->Streams->Busy, Stream});
}

ADPASS_API void __adpass_cuda_settle(Tape *T) {
  if (T->Streams)
    settle(*T->Streams);
}

ADPASS_API void __adpass_cuda_wait_adjoint(void *Event, void *Stream, Tape *T) {
  if (!T->Streams || !T->Streams->Busy)
    return;
  void *Reached = nullptr;
  CHECKED_EITHER(cudaEventCreateWithFlags, &Reached, EventDisableTiming);
  if (EITHER(cudaEventRecord, Reached, Stream)) {
    // The stream is another device's, so the host waits in the event's place.
    if (cudaGetLastError)
      cudaGetLastError();
    CHECKED_EITHER(cudaEventDestroy, Reached);
    return synchronise(Stream);
  }
  T->Streams->Waiters = place(T, Waiter{T->Streams->Waiters, Event, Reached});
}

ADPASS_API void __adpass_cuda_record_adjoint(void *Event, void *Stream, Tape *T) {
  for (Waiter **Link = T->Streams ? &T->Streams->Waiters : nullptr; Link && *Link;) {
    Waiter &W = **Link;
    if (W.Awaited != Event) {
      Link = &W.Next;
      continue;
    }
    CHECKED_EITHER(cudaStreamWaitEvent, Stream, W.Reached, 0);
    CHECKED_EITHER(cudaEventDestroy, W.Reached);
    __adpass_cuda_note_pending(T, Stream);
    *Link = W.Next;
  }
}

/// cudaFree waits for the device, and a program may rely on that even while the free is put off.
ADPASS_API void __adpass_cuda_wait_as_free(void *Pointer) {
  if (Pointer && (cudaDeviceSynchronize || cuCtxSynchronize))
    CHECKED_EITHER(cudaDeviceSynchronize);
}

} // namespace adpass::runtime
