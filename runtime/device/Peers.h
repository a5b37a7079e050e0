// Finding at run time which lanes add to one address, and summing over them.
#pragma once

#include "device/Threads.h"

namespace adpass::runtime {

template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));

/// Whether enough of \p Lanes have the first one's address for a search for peers to pay.
ALWAYS_INLINE bool isCrowded(unsigned Lanes, const void *Address) {
  const int Low = reinterpret_cast<uintptr_t>(Address);
  const bool Same = Low == fromLane(Lanes, Low, __builtin_ctz(Lanes));
  return __builtin_popcount(__nvvm_vote_ballot_sync(Lanes, Same)) >= 3;
}

/// Sums each amount over the \p Peers of a lane, into the first of them. Each round halves the
/// peers that are left.
template <class V>
__attribute__((noinline)) V sumOverPeers(unsigned Lanes, unsigned Peers, V Amounts) {
  unsigned Rank = __builtin_popcount(Peers & lanesBelow());
  for (unsigned Above = Peers & ~1U << lane(); __nvvm_vote_any_sync(Lanes, Above); Rank /= 2) {
    const V Parts = fromLane(Lanes, Amounts, Above ? __builtin_ctz(Above) : lane());
    if (Above)
      Amounts += Parts;
    Above &= __nvvm_vote_ballot_sync(Lanes, Rank % 2 == 0);
  }
  return Amounts;
}

/// Gives the amounts of all the lanes with one \p Key to the first, and says whether it is this
/// one.
template <class V>
ALWAYS_INLINE bool joinPeers(unsigned Lanes, uint64_t Key, bool Joins, V &Amounts) {
  const unsigned Same = __nvvm_match_any_sync_i64(Lanes, Key), Peers = Joins ? Same : 1U << lane();
  Amounts = sumOverPeers(Lanes, Peers, Amounts);
  return !(Peers & lanesBelow());
}

} // namespace adpass::runtime
