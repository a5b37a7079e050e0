// The derivatives of the ways in which threads exchange numbers: shuffles, minima and maxima.

#include "device/Threads.h"

namespace adpass::runtime {

/// The lane that \p Lane reads, by PTX's rule for shfl.sync.
ALWAYS_INLINE static int sourceOf(int Lane, int By, int Clamp, Shuffle Mode) {
  const int Segment = Clamp >> 8 & LastLane, First = Lane & Segment;
  const int Bound = First | (Clamp & LastLane & ~Segment);
  By &= LastLane;
  const int Source = Mode == Shuffle::Up      ? Lane - By
                     : Mode == Shuffle::Down  ? Lane + By
                     : Mode == Shuffle::Index ? First | (By & ~Segment)
                                              : Lane ^ By;
  return (Mode == Shuffle::Up ? Source >= Bound : Source <= Bound) ? Source : Lane;
}

/// Any pattern: the lanes find their readers by votes, and fetch from one of them in each round.
template <class T>
__attribute__((noinline)) static T gatherReaders(unsigned Live, T Adjoint, int Source) {
  unsigned Readers = Live;
  for (int Bit = 1; Bit < 32; Bit *= 2) {
    const unsigned Set = __nvvm_vote_ballot_sync(Live, Source & Bit);
    Readers &= lane() & Bit ? Set : ~Set;
  }
  T Sum = 0;
  for (; __nvvm_vote_any_sync(Live, Readers); Readers &= Readers - 1) {
    const T Part = fromLane(Live, Adjoint, Readers ? __builtin_ctz(Readers) : lane());
    Sum += Readers ? Part : T(0);
  }
  return Sum;
}

template <class T>
ALWAYS_INLINE static T unshuffle(T Adjoint, unsigned Mask, int By, int Clamp, Shuffle Mode,
                                 bool Uniform) {
  // The mask may name lanes that have left, or that the block doesn't have.
  const unsigned Live = __nvvm_vote_ballot_sync(Mask, true);
  const int Own = lane(), Source = sourceOf(Own, By, Clamp, Mode), Leader = __builtin_ctz(Live);
  auto IsCommon = [&](int V) { return __nvvm_vote_all_sync(Live, V == fromLane(Live, V, Leader)); };
  if (Mode == Shuffle::Index && IsCommon(Source)) {
    const T Sum = sumOver(Live, Adjoint);
    return Own == Source ? Sum : T(0);
  }
  if (Mode == Shuffle::Index || !(Uniform || IsCommon(Clamp << 5 | (By & LastLane))))
    return gatherReaders(Live, Adjoint, Source);
  // A shift or a butterfly has one other reader at most.
  By &= LastLane;
  const int Reader = (Mode == Shuffle::Up     ? Own + By
                      : Mode == Shuffle::Down ? Own - By
                                              : Own ^ By) &
                     LastLane;
  const bool Reads =
      Reader != Own && (Live >> Reader & 1) && sourceOf(Reader, By, Clamp, Mode) == Own;
  const T Part = fromLane(Live, Adjoint, Reads ? Reader : Own);
  return (Reads ? Part : T(0)) + (Source == Own ? Adjoint : T(0));
}

/// The last thread to find its number in memory is the winner. The lock keeps its tangent from
/// being overwritten by one that looked earlier.
template <class T> static void elect(T *Shadow, T Tangent, const volatile T *Best, T Own) {
  static unsigned Locks[256];
  unsigned *Lock = &Locks[reinterpret_cast<uintptr_t>(Best) / sizeof(T) % 256];
  while (*Best == Own) {
    if (__atomic_exchange_n(Lock, 1, __ATOMIC_RELAXED))
      continue;
    __nvvm_membar_gl();
    if (*Best == Own)
      __nvvm_isspacep_local(Shadow)
          ? void(*Shadow = Tangent)
          : __atomic_exchange(Shadow, &Tangent, &Tangent, __ATOMIC_RELAXED);
    __nvvm_membar_gl();
    __atomic_exchange_n(Lock, 0, __ATOMIC_RELAXED);
    return;
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define DEFINE_FOR(T)                                                                              \
  ADPASS_INLINE T __adpass_unshuffle_##T(T Adjoint, unsigned Mask, int By, int Clamp,              \
                                         Shuffle Mode, int Uniform) {                              \
    return unshuffle(Adjoint, Mask, By, Clamp, Mode, Uniform);                                     \
  }                                                                                                \
  ADPASS_API void __adpass_elect_##T(T *Shadow, T Tangent, const T *Best, T Own) {                 \
    elect(Shadow, Tangent, Best, Own);                                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_FOR(float)
DEFINE_FOR(double)

} // namespace adpass::runtime
