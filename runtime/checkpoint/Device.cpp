// A checkpoint is one more user of an allocation's version, so it costs a copy only if the
// allocation is written.

#include "checkpoint/Device.h"

#include "checkpoint/Stretches.h"

namespace adpass::runtime {

namespace {
class Held : public Piece {
public:
  static Held &save(Journal &Into, History &H, Buffer &B) {
    // No page has an odd key.
    const uintptr_t Key = reinterpret_cast<uintptr_t>(B.Base) | 1;
    Held *Found = Into.find<Held>(Key);
    return Found ? *Found : *Into.add(new Held(Key, H, H.current(B)));
  }

  Held(uintptr_t Key, History &H, Version &V) : Piece(Key, 0), H(H), V(V) { V.hold(); }
  ~Held() override { H.release(V, true); }

  void saveAgain(Journal &Into) const override { save(Into, H, *V.Of); }
  void restore() const override {
    const Buffer &B = *V.Of;
    if (B.Current == &V)
      return;
    H.beforeWrite(B.Base, B.Stream);
    CHECKED(cudaMemcpyAsync, B.Base, V.Saved, B.Bytes, AnyDirection, B.Stream);
    synchronise(B.Stream);
  }

private:
  History &H;
  Version &V;
};
} // namespace

static Stretches &usingDevice(Tape *T) {
  auto &S = *reinterpret_cast<Stretches *>(T);
  S.WaitForDevice = [] { CHECKED(cudaDeviceSynchronize); };
  // With no budget, History::costOf scales the device's bytes so that the allowance stands for half
  // of its memory. The prefix has used that, and this is most of the rest.
  if (T->Outer->Budget == DefaultBudget)
    S.Room = DefaultAllowance * 3 / 4;
  return S;
}

void saveForReplay(Tape *T, Buffer &B, bool Written) {
  History &H = History::of(T);
  Journal &Latest = usingDevice(T).journal();
  if (Held &Kept = Held::save(Latest, H, B); Written && !Kept.Cost)
    Latest.Cost += Kept.Cost = H.costOf(B.Bytes);
}

void forbidReplay(Tape *T) { usingDevice(T).stopCutting(); }

/// Comes before a CUDA copy or fill, for each of its ends.
ADPASS_API void __adpass_stretch_save_cuda(Stretches *S, char *Start, size_t Bytes, size_t Rows,
                                           ptrdiff_t Pitch, void *Stream, uint64_t Written) {
  usingDevice(&S->Own);
  History &H = History::of(&S->Own);
  const int Type = Start && Bytes ? memoryTypeOf(Start) : 0;
  if (Type == ManagedMemory)
    return S->stopCutting();
  if (Type != DeviceMemory)
    return __adpass_stretch_save(S, Start, Bytes, Rows, Pitch);
  saveForReplay(&S->Own, H.buffer(Start, 0, Stream), Written);
  if (Written)
    H.beforeWrite(Start, Stream);
}

/// Stands in a replay for any wait of the host or of a stream.
ADPASS_API void __adpass_stretch_wait() { CHECKED(cudaDeviceSynchronize); }

} // namespace adpass::runtime
