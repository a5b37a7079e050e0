// How threads that return early keep in step with the others. pass/transpose/Barriers.h has the
// scheme. These are bodies, since a derivative that contains them may be differentiated again.

#include "device/Threads.h"

using namespace adpass::runtime;

/// Unlike __syncthreads, this lets the lanes of a warp come from different places.
ALWAYS_INLINE static void barrier() { __nvvm_barrier_sync(0); }

/// Counts the votes of the block. The barrier that counts by itself faults or miscounts on an H200
/// when a warp is split. Only differences of the total matter, so it may start as anything.
ADPASS_INLINE unsigned __adpass_body_meet(volatile unsigned *Total, int Vote) {
  const unsigned Before = *Total;
  barrier();
  if (Vote)
    __scoped_atomic_fetch_add(Total, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  barrier();
  return *Total - Before;
}

ALWAYS_INLINE static unsigned ballot(bool Vote) { return __nvvm_vote_ballot_sync(WholeWarp, Vote); }

/// Tells the lanes that have returned what the others do next. Returns the others' mask.
ADPASS_INLINE unsigned __adpass_body_announce(unsigned Mask, Meeting Next) {
  if (Mask != WholeWarp)
    return Mask;
  const unsigned Live = ballot(true);
  if (Live != WholeWarp) {
    ballot(Next != Meeting::OneWay);
    ballot(Next == Meeting::OfBlock);
  }
  return Live;
}

ALWAYS_INLINE static Meeting listen() {
  if (!ballot(false))
    return Meeting::None;
  const bool Undone = ballot(false), OfBlock = ballot(false);
  return OfBlock ? Meeting::OfBlock : Undone ? Meeting::OfWarp : Meeting::OneWay;
}

/// Sits out the rest of the forward sweep, first with the warp and then with the block, and then
/// the part of the reverse sweep that undoes it. If \p Counts, a forward barrier takes two rounds.
ADPASS_INLINE void __adpass_body_turn(volatile unsigned *Total, int InBlock, int InWarp,
                                      int Counts) {
  unsigned WithWarp = 0, WithBlock = 0;
  for (Meeting Next; InWarp && (Next = listen()) != Meeting::None;) {
    WithWarp += Next != Meeting::OneWay;
    if (Next != Meeting::OfBlock)
      continue;
    __adpass_body_meet(Total, false);
    if (Counts)
      __adpass_body_meet(Total, false);
  }
  for (; InBlock && __adpass_body_meet(Total, false); ++WithBlock)
    if (Counts)
      __adpass_body_meet(Total, false);

  for (; WithBlock; --WithBlock)
    barrier();
  for (; WithWarp; --WithWarp)
    if (listen() == Meeting::OfBlock)
      barrier();
}
