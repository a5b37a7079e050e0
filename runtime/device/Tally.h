// A sum whose bits don't depend on the order of its terms.
//
// The powers of two are cut into bins of 26, at fixed places. A term is three signed digits, in the
// bin of its first bit and the two below. A tally sums the digits of the three highest bins that
// any term has reached, as integers, and drops the rest: less than 2^-52 of the largest term each.
//
// Bin b has word b % 3, which holds b / 3 + 1 as a tag in its top bits, plus the signed sum. A tag
// only grows, and each time the sum starts again. So a word ends with the sum for its highest bin.
#pragma once

#include "device/Atomics.h"

namespace adpass::runtime {

constexpr int DigitBits = 26, TagShift = 58;
/// Its first digit counts the terms that may be +infinity, and its second -infinity. A NaN is both.
constexpr int InfiniteBin = 84;

ALWAYS_INLINE uint64_t tagOf(uint64_t Word) {
  return (Word + (1ULL << (TagShift - 1))) >> TagShift;
}
ALWAYS_INLINE int64_t sumOf(uint64_t Word) { return Word - (tagOf(Word) << TagShift); }

template <class T> ALWAYS_INLINE T addAtomically(T *Word, T Amount) {
  return __scoped_atomic_fetch_add(Word, Amount, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

template <class T> ALWAYS_INLINE T exchange(T *Word, T New) {
  return __scoped_atomic_exchange_n(Word, New, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

ALWAYS_INLINE bool replace(uint64_t *Word, uint64_t &Seen, uint64_t New) {
  return __scoped_atomic_compare_exchange_n(Word, &Seen, New, false, __ATOMIC_RELAXED,
                                            __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

/// Finishes an addition of \p Sum, for the bin with \p Tag, that found \p Old in its word.
void finishAdding(uint64_t *Word, uint64_t Tag, int64_t Sum, uint64_t Old);

/// Adds \p Amount to a tally, if there is one. Unless they are Strided, lanes that have the same
/// one do so together.
void addToTally(Tally *Sum, double Amount, Spread Guess);

/// The value of \p Sum, which is cleared if it is \p Taken. That of no terms is a negative zero.
double readTally(Tally *Sum, bool Taken);

/// Takes \p Sum, and adds it to the shadow at \p Address.
template <class T> ALWAYS_INLINE void settle(Tally *Sum, void *Address) {
  if (const double Amount = readTally(Sum, true); Amount != 0)
    add(static_cast<T *>(Address), static_cast<T>(static_cast<Wide<T>>(Amount)));
}

} // namespace adpass::runtime
