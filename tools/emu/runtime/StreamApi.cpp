//===- StreamApi.cpp - The runtime API for streams and events -------------===//

#include "runtime/Api.h"

#include <chrono>
#include <set>

using namespace adpass::emu;

using Clock = std::chrono::steady_clock;

struct adpass::emu::Event {
  TaskRef Recorded;
  /// Shared with the task that sets it, which may outlive the event.
  std::shared_ptr<Clock::time_point> Time;
};

using LiveEvents = std::set<Event *>;

template <class Body> static Status eventCall(Event *Handle, const Body &Run) {
  return apiCall(
      [&] { return instance<LiveEvents>().count(Handle) ? Run() : Status::InvalidResourceHandle; });
}

/// The first query finds the work unfinished, and lets it run, so that a polling loop ends.
static Status query(const TaskRef &Work) {
  if (!Work || Work->IsDone)
    return Status::Success;
  finish(Work);
  return Status::NotReady;
}

EMU_EXPORT Status cudaStreamCreateWithFlags(Stream **Result, unsigned Flags) {
  constexpr unsigned NonBlocking = 1;
  return apiCall([&] {
    *Result = instance<Streams>().create(!(Flags & NonBlocking));
    return Status::Success;
  });
}

EMU_EXPORT Status cudaStreamCreate(Stream **Result) { return cudaStreamCreateWithFlags(Result, 0); }

EMU_EXPORT Status cudaStreamCreateWithPriority(Stream **Result, unsigned Flags, int /*Priority*/) {
  return cudaStreamCreateWithFlags(Result, Flags);
}

EMU_EXPORT Status cudaStreamGetFlags(Stream *Handle, unsigned *Flags) {
  return streamCall(Handle, [&](Stream &Queue) {
    *Flags = !Queue.IsBlocking;
    return Status::Success;
  });
}

EMU_EXPORT Status cudaStreamDestroy(Stream *Handle) {
  return streamCall(Handle, [&](Stream &Queue) {
    if (&Queue != Handle)
      return Status::InvalidResourceHandle;
    instance<Streams>().destroy(Handle);
    return Status::Success;
  });
}

EMU_EXPORT Status cudaStreamSynchronize(Stream *Handle) {
  return streamCall(Handle, [](Stream &Queue) {
    // The default stream also waits for the blocking streams, which a new task expresses.
    bool IsDefault = &Queue == instance<Streams>().resolve(nullptr);
    finish(IsDefault ? instance<Streams>().enqueue(Queue) : Queue.Last);
    return Status::Success;
  });
}

EMU_EXPORT Status cudaStreamQuery(Stream *Handle) {
  return streamCall(Handle, [](Stream &Queue) { return query(Queue.Last); });
}

EMU_EXPORT Status cudaStreamWaitEvent(Stream *Handle, Event *Awaited, unsigned /*Flags*/) {
  return streamCall(Handle, [&](Stream &Queue) {
    return eventCall(Awaited, [&] {
      instance<Streams>().enqueue(Queue, nullptr, Awaited->Recorded);
      return Status::Success;
    });
  });
}

EMU_EXPORT Status cudaLaunchHostFunc(Stream *Handle, void (*Function)(void *), void *Data) {
  return streamCall(Handle, [&](Stream &Queue) {
    instance<Streams>().enqueue(Queue, [=] { Function(Data); });
    return Status::Success;
  });
}

EMU_EXPORT Status cudaEventCreate(Event **Result) {
  return apiCall([&] {
    instance<LiveEvents>().insert(*Result = new Event);
    return Status::Success;
  });
}

EMU_EXPORT Status cudaEventCreateWithFlags(Event **Result, unsigned /*Flags*/) {
  return cudaEventCreate(Result);
}

EMU_EXPORT Status cudaEventDestroy(Event *Handle) {
  return eventCall(Handle, [&] {
    instance<LiveEvents>().erase(Handle);
    delete Handle;
    return Status::Success;
  });
}

EMU_EXPORT Status cudaEventRecord(Event *Marker, Stream *Handle) {
  return streamCall(Handle, [&](Stream &Queue) {
    return eventCall(Marker, [&] {
      Marker->Time = std::make_shared<Clock::time_point>();
      Marker->Recorded =
          instance<Streams>().enqueue(Queue, [Time = Marker->Time] { *Time = Clock::now(); });
      return Status::Success;
    });
  });
}

EMU_EXPORT Status cudaEventRecordWithFlags(Event *Marker, Stream *Handle, unsigned /*Flags*/) {
  return cudaEventRecord(Marker, Handle);
}

EMU_EXPORT Status cudaEventSynchronize(Event *Handle) {
  return eventCall(Handle, [&] {
    finish(Handle->Recorded);
    return Status::Success;
  });
}

EMU_EXPORT Status cudaEventQuery(Event *Handle) {
  return eventCall(Handle, [&] { return query(Handle->Recorded); });
}

EMU_EXPORT Status cudaEventElapsedTime(float *Milliseconds, Event *Start, Event *End) {
  return apiCall([&] {
    for (Event *Marker : {Start, End}) {
      if (!instance<LiveEvents>().count(Marker) || !Marker->Recorded)
        return Status::InvalidResourceHandle;
      if (query(Marker->Recorded) == Status::NotReady)
        return Status::NotReady;
    }
    *Milliseconds = std::chrono::duration<float, std::milli>(*End->Time - *Start->Time).count();
    return Status::Success;
  });
}

EMU_PER_THREAD(cudaStreamSynchronize, cudaStreamSynchronize(Handle), Stream *Handle)
EMU_PER_THREAD(cudaStreamQuery, cudaStreamQuery(Handle), Stream *Handle)
EMU_PER_THREAD(cudaStreamWaitEvent, cudaStreamWaitEvent(Handle, Awaited, Flags), Stream *Handle,
               Event *Awaited, unsigned Flags)
EMU_PER_THREAD(cudaEventRecord, cudaEventRecord(Marker, Handle), Event *Marker, Stream *Handle)
