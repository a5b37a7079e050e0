// Launches under a request.
//
// In reverse mode the forward sweep runs the kernel itself, and records its arguments and the
// versions of memory that its reverse kernel reads. That kernel is then pointed at the saved
// copies. Where it can't be, since the pointers are in device memory, a copy is swapped into place.

#include "checkpoint/Device.h"
#include "common/Copy.h"
#include "host/Kernels.h"
#include "host/Ledger.h"

#include <string.h>

namespace adpass::runtime {

namespace {
/// A version that a reverse kernel needs.
struct Need {
  Version *Of;
  char **Argument; ///< Null if it is reached through memory.
  bool Rewritten;
  bool OnlyPointers = false; ///< It is a shadow, whose adjoints are still to change.
  char *Temporary = nullptr;
};

class Record {
public:
  Record(const Arguments &Args, uint64_t Facts, Tape *T) : Args(Args), Facts(Facts), T(T) {}

  bool forward();
  void reverse();

private:
  void prepareForReplay();
  List<Buffer *> *beyond(Buffer &First, bool Transitive);
  template <class Visitor> void forEachBuffer(Visitor Visit);
  bool areApart();
  void noteNeeds(bool Contested);
  void noteShadowPointers();
  void noteShadows();
  void need(Buffer &B, Need How);
  void stage(Need &N);
  void unstage(const Need &N) const;
  void copy(char *To, const char *From, size_t Bytes) const {
    CHECKED(cudaMemcpyAsync, To, From, Bytes, AnyDirection, Args.Shape.Stream);
  }
  void deliver(const char *Gradients, size_t Bytes) const;

  const Arguments Args;
  const uint64_t Facts;
  Tape *const T;
  Variant Chosen = Reverse;
  List<Need> *Needs = nullptr;
  List<Buffer *> *Shadows = nullptr; ///< Those that need tallies, for these kinds of number.
  uint64_t Kinds = 0;
  bool InPlace = false, HostSees = false, Undone = false;
};

/// What the kernel and its reverse do to one buffer.
struct Usage {
  Buffer &Of;
  char **Argument;
  uint64_t Primal, Reverse;
};
} // namespace

/// The allocations that pointers in \p First lead to.
List<Buffer *> *Record::beyond(Buffer &First, bool Transitive) {
  List<Buffer *> Start{nullptr, &First}, *Last = &Start;
  for (const List<Buffer *> *Holder = &Start; Holder; Holder = Transitive ? Holder->Next : nullptr)
    for (const List<Buffer *> *To = T->Launches->targets(*Holder->Item); To; To = To->Next) {
      const List<Buffer *> *Seen = Start.Next;
      while (Seen && Seen->Item != To->Item)
        Seen = Seen->Next;
      if (!Seen)
        Last = Last->Next = place(T, List<Buffer *>{nullptr, To->Item});
    }
  return Start.Next;
}

/// Visits the primal and tangent memory that the kernel may touch, some of it more than once.
template <class Visitor> void Record::forEachBuffer(Visitor Visit) {
  History &H = *T->Launches;
  for (const Summary::Pointer &P : Args.pointers())
    for (const Arguments::Layer L : (Arguments::Layer[]){Arguments::Primal, Arguments::Tangent}) {
      if (!Args.has(L) || !Args.pointer(L, P) || !P.Primal.Direct)
        continue;
      const Footprint &Back = Chosen == ReverseApart ? P.ReverseApart : P.Reverse;
      Buffer &First = H.buffer(Args.pointer(L, P), P.Bytes, Args.Shape.Stream);
      Visit(Usage{First, &Args.pointer(L, P), P.Primal.Direct, Back.Direct});
      if (!P.Primal.Beyond)
        continue;
      for (const List<Buffer *> *Found = beyond(First, P.Primal.Beyond & ReadsPointers); Found;
           Found = Found->Next)
        Visit(Usage{*Found->Item, nullptr, P.Primal.Beyond, Back.Beyond});
    }
}

/// Whether each allocation that is written is reached through one argument alone.
bool Record::areApart() {
  bool Apart = true;
  forEachBuffer([&](const Usage &Written) {
    Apart &= Written.Argument != nullptr;
    if (Apart && (Written.Primal & Writes))
      forEachBuffer([&](const Usage &Other) {
        Apart &= Other.Argument == Written.Argument || &Other.Of != &Written.Of;
      });
  });
  return Apart;
}

void Record::need(Buffer &B, Need How) {
  How.Of = &T->Launches->current(B);
  How.Of->hold();
  Needs = place(T, List<Need>{Needs, How});
}

/// A minimum or maximum is undone by finding its winner, so that memory is needed as it was left.
void Record::noteNeeds(bool Contested) {
  forEachBuffer([&](const Usage &U) {
    if (!(U.Reverse & (Reads | Writes)) || Contested != static_cast<bool>(U.Primal & Contests))
      return;
    for (const List<Need> *N = Needs; N && Contested && (InPlace || !U.Argument); N = N->Next)
      if (N->Item.Of->Of == &U.Of && N->Item.Of != U.Of.Current)
        Args.fail("takes a minimum or maximum in an allocation that it also reads; give the result "
                  "one of its own");
    need(U.Of, {nullptr, U.Argument, !Contested && (U.Reverse & Writes)});
    InPlace |= !U.Argument || (U.Primal & ComparesAddress);
  });
}

/// A reverse kernel that reads old pointers needs the shadow pointers that went with them.
void Record::noteShadowPointers() {
  History &H = *T->Launches;
  for (const Summary::Pointer &P : Args.pointers())
    for (const Arguments::Layer L :
         (Arguments::Layer[]){Arguments::Adjoint, Arguments::AdjointTangent}) {
      if (!P.Primal.Beyond || !Args.has(L) || !Args.pointer(L, P))
        continue;
      Buffer &First = H.buffer(Args.pointer(L, P), 0, Args.Shape.Stream);
      const List<Buffer *> All{P.Primal.Beyond & ReadsPointers ? beyond(First, true) : nullptr,
                               &First};
      for (const List<Buffer *> *Holder = &All; Holder; Holder = Holder->Next) {
        const List<Need> *Same = Needs;
        while (Same && Same->Item.Of->Of != Holder->Item)
          Same = Same->Next;
        if (Same)
          continue;
        need(*Holder->Item, {nullptr, nullptr, false, true});
        InPlace = true;
      }
    }
}

/// A reverse kernel adds to the shadows of what its kernel reads.
void Record::noteShadows() {
  const uint64_t Tallied = Args.S.Tallied[Chosen];
  Kinds = Tallied % (1 << IfOverlapping);
  auto Note = [&](Buffer &B) {
    for (const List<Buffer *> *Seen = Shadows; Seen; Seen = Seen->Next)
      if (Seen->Item == &B)
        return void(Kinds |= Tallied >> IfOverlapping);
    Shadows = place(T, List<Buffer *>{Shadows, &B});
  };
  for (const Summary::Pointer &P : Args.pointers()) {
    if (!Args.pointer(Arguments::Adjoint, P) || !(P.Primal.Direct & Reads))
      continue;
    Buffer &First = T->Launches->buffer(Args.pointer(Arguments::Adjoint, P), 0, Args.Shape.Stream);
    Note(First);
    for (const List<Buffer *> *Found =
             P.Primal.Beyond & Reads ? beyond(First, P.Primal.Beyond & ReadsPointers) : nullptr;
         Found; Found = Found->Next)
      Note(*Found->Item);
  }
}

/// In a stretch of a checkpointed loop, the record may be dropped and the launch made again.
void Record::prepareForReplay() {
  struct AtDrop {
    Deferred Header;
    Record *Of;
  };
  auto Drop = [](Deferred *D) {
    const Record &R = *reinterpret_cast<AtDrop *>(D)->Of;
    for (const List<Need> *N = R.Needs; N; N = N->Next)
      R.T->Launches->release(*N->Item.Of, !R.Undone);
  };
  static_cast<AtDrop *>(__adpass_tape_defer(T, Drop, sizeof(AtDrop)))->Of = this;
  if (Args.S.HasEffects)
    forbidReplay(T);
  forEachBuffer([&](const Usage &U) {
    // The journals of the host and of the device would each restore it in their own way.
    if (!U.Of.Bytes ||
        (U.Of.HostSees && ((Facts & HostTouches) || memoryTypeOf(U.Of.Base) == PinnedMemory)))
      forbidReplay(T);
    else
      saveForReplay(T, U.Of, U.Primal & Writes);
  });
}

/// Returns whether the kernel was launched.
bool Record::forward() {
  History &H = History::of(T);
  const bool Reversed = Args.has(Arguments::Adjoint);
  if (Reversed) {
    Chosen = Args.has(Arguments::Tangent)           ? ForwardOverReverse
             : Args.has(ReverseApart) && areApart() ? ReverseApart
                                                    : Reverse;
    Args.require(Chosen);
    Args.warnOfLosses(Arguments::Adjoint, Facts);
    noteNeeds(false);
    noteShadowPointers();
    if (Chosen != ForwardOverReverse && Args.S.Tallied[Chosen])
      noteShadows();
  }
  if (T->Outer)
    prepareForReplay();
  // Looking for pointers starts versions, so all are found before any is retired.
  List<Buffer *> *Written = nullptr;
  forEachBuffer([&](const Usage &U) {
    HostSees |= U.Of.HostSees;
    if (U.Primal & Writes)
      Written = place(T, List<Buffer *>{Written, &U.Of});
  });
  for (; Written; Written = Written->Next)
    H.beforeWrite(Written->Item->Bytes ? Written->Item->Base : nullptr, Args.Shape.Stream);
  auto KeepFromHost = [&] {
    for (const List<Need> *N = Needs; N && (Facts & HostWritesLater); N = N->Next)
      if (Buffer &B = *N->Item.Of->Of; B.HostSees)
        H.retire(B);
  };
  KeepFromHost();
  const bool Launched = Args.runForward();
  if (Reversed && Launched) {
    noteNeeds(true);
    KeepFromHost();
  }
  H.charge(T);
  return Launched;
}

/// Puts the version of \p N where the reverse kernel will look for it.
void Record::stage(Need &N) {
  const Version &V = *N.Of;
  const Buffer &B = *V.Of;
  if (!V.Saved)
    return;
  if (N.OnlyPointers)
    return History::swapPointers(V);
  // Arguments that overlap must go on doing so.
  bool Rewritten = false;
  size_t Uses = 0;
  const Need *First = nullptr;
  for (const List<Need> *Other = Needs; Other; Other = Other->Next)
    if (Other->Item.Of == &V) {
      Rewritten |= Other->Item.Rewritten;
      First = Uses++ ? First : &Other->Item;
    }
  if (First == &N && (InPlace || (Rewritten && V.Users > Uses))) {
    CHECKED(cudaMallocAsync, reinterpret_cast<void **>(&N.Temporary), B.Bytes, Args.Shape.Stream);
    copy(N.Temporary, InPlace ? B.Base : V.Saved, B.Bytes);
    if (InPlace)
      copy(B.Base, V.Saved, B.Bytes);
  }
  if (!InPlace)
    *N.Argument = (First->Temporary ? First->Temporary : V.Saved) + (*N.Argument - B.Base);
}

void Record::unstage(const Need &N) const {
  --N.Of->Users;
  if (N.OnlyPointers && N.Of->Saved)
    History::swapPointers(*N.Of);
  if (N.Temporary && InPlace)
    copy(N.Of->Of->Base, N.Temporary, N.Of->Of->Bytes);
  if (N.Temporary)
    CHECKED(cudaFreeAsync, N.Temporary, Args.Shape.Stream);
}

/// Adds the gradients of by-value arguments to the host's shadows, which are needed next.
void Record::deliver(const char *Gradients, size_t Bytes) const {
  auto *Sums = static_cast<char *>(__builtin_alloca(Bytes));
  copy(Sums, Gradients, Bytes);
  synchronise(Args.Shape.Stream);
  for (const Arguments::Layer L :
       (Arguments::Layer[]){Arguments::Adjoint, Arguments::AdjointTangent}) {
    for (const Summary::Float &F : Args.floats())
      if (char *Home = Args.has(L) ? Args.home(L, F.Parameter) : nullptr) {
        const char *Sum = Sums + Args.parameters().First[F.Parameter].Offset + F.Offset;
        addToShadow(Home + F.Offset, Sum, F.Kind);
      }
    Sums += Args.S.StructBytes;
  }
}

void Record::reverse() {
  History &H = History::of(T);
  void *Stream = Args.Shape.Stream;
  const size_t Bytes = 2 * Args.S.StructBytes;
  char *Gradients = (Facts & HasActiveValues) && Args.S.NumFloats ? H.scratch(Bytes) : nullptr;
  if (Gradients)
    CHECKED(cudaMemsetAsync, Gradients, 0, Bytes, Stream);
  // Other streams must not see memory while an old version is in its place, nor race to add.
  const bool Exclusive = (InPlace || Args.S.IsDeterministic) && H.usesSeveralStreams();
  if (Exclusive)
    CHECKED(cudaDeviceSynchronize);
  for (List<Need> *N = Needs; N; N = N->Next)
    stage(N->Item);
  Ledger Tallies(H, Shadows, Kinds, Stream);
  Args.runReverse(Chosen, Gradients, Tallies.OnDevice);
  Tallies.settle(Args.K);
  for (const List<Need> *N = Needs; N; N = N->Next)
    unstage(N->Item);
  Undone = true;
  // What the host did to the memory before the launch is undone next.
  if (Exclusive || (HostSees && (Facts & HostTouches)))
    synchronise(Stream);
  __adpass_cuda_note_pending(T, Stream);
  if (Gradients)
    deliver(Gradients, Bytes);
}

/// An unmarked kernel may write wherever the types of its parameters allow, and to any variable.
static void beforeUnmarked(const char *Slots, uint64_t Facts, char *Pack, Tape *T) {
  if (!T->Launches)
    return;
  const Configuration Shape = Configuration::pop();
  Shape.push();
  History &H = History::of(T);
  if (Facts & ReachesPointers)
    return H.beforeWrite(nullptr, Shape.Stream);
  H.beforeWriteOfVariables(Shape.Stream);
  for (size_t I = 0; Slots[I]; ++I)
    if (isWritableSlot(Slots[I]) && reinterpret_cast<void **>(Pack)[I])
      H.beforeWrite(reinterpret_cast<void **>(Pack)[I], Shape.Stream);
}

/// Launches \p K, or comes before the launch of an unmarked kernel if that is null.
ADPASS_API void __adpass_launch(Kernel *K, const char *Slots, uint64_t Facts, char *Pack,
                                char *Tangents) {
  if (!K)
    return;
  const Arguments Args(*K, Slots, {Pack, Tangents},
                       static_cast<char *>(__builtin_alloca(Arguments::bytesFor(summaryOf(*K)))));
  if (Tangents)
    Args.warnOfLosses(Arguments::Tangent, Facts);
  Args.runForward();
}

/// The same in a forward sweep. Returns what the reverse sweep needs, or null if that is nothing.
ADPASS_API void *__adpass_launch_record(Kernel *K, const char *Slots, uint64_t Facts, char *Pack,
                                        char *Tangents, char *Adjoints, char *AdjointTangents,
                                        Tape *T) {
  if (!K) {
    beforeUnmarked(Slots, Facts, Pack, T);
    return nullptr;
  }
  void *Memory = __adpass_tape_reserve(T, 1, Arguments::bytesFor(summaryOf(*K)));
  const Arguments Args(*K, Slots, {Pack, Tangents, Adjoints, AdjointTangents},
                       static_cast<char *>(Memory));
  Record *R = place(T, Record(Args, Facts, T));
  return R->forward() && Adjoints ? R : nullptr;
}

ADPASS_API void __adpass_launch_reverse(void *Recorded) {
  if (Recorded)
    static_cast<Record *>(Recorded)->reverse();
}

ADPASS_API void __adpass_launch_before_write(void *Pointer, void *Stream, Tape *T) {
  if (T->Launches && Pointer)
    History::of(T).beforeWrite(Pointer, Stream);
}

ADPASS_API void __adpass_launch_before_unknown(Tape *T) {
  if (T->Launches)
    History::of(T).beforeUnknownCode();
}

} // namespace adpass::runtime
