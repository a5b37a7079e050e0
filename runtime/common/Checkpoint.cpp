// The binomial schedule of Griewank's checkpointing.
//
// With f free slots, and each trip run at most t times, a distance of C(f + t, t) - 1 trips can be
// undone: take one stride and save the state, undo the rest with a slot less, and then undo the
// stride with a run less.

#include "common/Platform.h"

__attribute__((noinline)) static uint64_t longStride(uint64_t Distance, uint32_t Free) {
  // Reach is C(Free + t, t), for the largest t that falls short of the distance.
  uint64_t Reach = Free + 1, Shorter = 1;
  for (uint64_t Runs = 2;; ++Runs) {
    const uint64_t Next = Reach * (Free + Runs) / Runs;
    if (Next > Distance)
      break;
    Shorter = Reach;
    Reach = Next;
  }
  // The rest gets at least what it can undo with a run to spare.
  const uint64_t Most = Distance - (Reach - Shorter - 1);
  return Reach < Most ? Reach : Most;
}

/// How many trips to run before saving the next state, \p Distance trips short of the one wanted.
ADPASS_INLINE uint64_t __adpass_checkpoint_stride(uint64_t Distance, uint32_t Free) {
  if (Distance <= Free)
    return 1;
  return Free == 1 ? Distance : longStride(Distance, Free);
}
