#include "device/Tally.h"

#include "device/Peers.h"

namespace adpass::runtime {

constexpr double Radix = 1 << DigitBits;

ALWAYS_INLINE static double withExponent(uint64_t Field) {
  return __builtin_bit_cast(double, Field << 52);
}

/// The digits of \p X, and the bin of the first. None is beyond half the radix, so a warp's fit
/// into an int.
ALWAYS_INLINE static int split(double X, Vector<int, 4> &Digits) {
  const auto Bits = __builtin_bit_cast(uint64_t, X);
  const unsigned Field = Bits >> 52 & 0x7FF, Exponent = Field ? Field : 1;
  if (Field == 0x7FF) {
    Digits = {!(X < 0), !(X > 0), 0, 0};
    return InfiniteBin;
  }
  const double Significand =
      __builtin_bit_cast(double, (Bits & ~(0x7FFULL << 52)) | 0x3FFULL << 52);
  double Rest = (Field ? Significand : Significand - __builtin_copysign(1, X)) *
                withExponent(0x3FE + Exponent % DigitBits);
#pragma unroll
  for (int I = 0; I < 3; ++I) {
    const double Digit = __builtin_rint(Rest);
    Digits[I] = Digit;
    Rest = (Rest - Digit) * Radix;
  }
  return Exponent / DigitBits + 2;
}

/// An addition is made before its word's tag is known, since a retry loop would be slow at a hot
/// address. If the tag turns out to be lower, the word is replaced, and if higher, it is put right.
__attribute__((always_inline)) void finishAdding(uint64_t *Word, uint64_t Tag, int64_t Sum,
                                                 uint64_t Old) {
  if (tagOf(Old) < Tag) {
    for (Old += Sum; tagOf(Old) < Tag;)
      if (replace(Word, Old, (Tag << TagShift) + Sum))
        return;
    Old = addAtomically<uint64_t>(Word, Sum);
  }
  if (tagOf(Old) == Tag && __builtin_llabs(sumOf(Old)) >> (TagShift - 2))
    __adpass_fail("a deterministic sum has too many terms");
  for (uint64_t Stray = tagOf(Old); Stray != Tag;) {
    const uint64_t Now = tagOf(addAtomically<uint64_t>(Word, Sum = -Sum));
    Stray = Now == Stray ? Tag : Now;
  }
}

__attribute__((always_inline)) void addToTally(Tally *Sum, double Amount, Spread Guess) {
  Vector<int, 4> Digits = 0;
  const int Top = split(Amount, Digits);
  const unsigned Lanes = __nvvm_activemask();
  bool Adds = Sum && Amount != 0;
  if (Guess == Spread::Uniform || (Guess == Spread::Scattered && isCrowded(Lanes, Sum)))
    Adds &= joinPeers(Lanes, Adds ? reinterpret_cast<uintptr_t>(Sum) << 7 | Top : 0, Adds, Digits);
  // The first digit counts even if it is zero, since it decides which bins are kept.
  auto Counts = [&](int I) { return Adds && (!I || Digits[I]); };
  uint64_t Old[3];
#pragma unroll
  for (unsigned I = 0; I < 3; ++I)
    if (Counts(I))
      Old[I] = addAtomically<uint64_t>(&Sum->Bins[(Top - I) % 3], Digits[I]);
#pragma unroll
  for (unsigned I = 0; I < 3; ++I)
    if (const uint64_t Tag = (Top - I) / 3 + 1;
        Counts(I) && (Old[I] - (Tag << TagShift) + (1ULL << (TagShift - 2))) >> (TagShift - 1))
      finishAdding(&Sum->Bins[(Top - I) % 3], Tag, Digits[I], Old[I]);
  __nvvm_bar_warp_sync(Lanes);
}

double readTally(Tally *Sum, bool Taken) {
  int Bins[3], Top = -1;
  double Sums[3];
#pragma unroll
  for (int I = 0; I < 3; ++I) {
    uint64_t Word = Sum ? static_cast<volatile uint64_t &>(Sum->Bins[I]) : 0;
    if (Word && Taken)
      Word = exchange<uint64_t>(&Sum->Bins[I], 0);
    Bins[I] = 3 * static_cast<int>(tagOf(Word)) - 3 + I;
    Sums[I] = sumOf(Word);
    Top = Bins[I] > Top ? Bins[I] : Top;
  }
  auto Of = [&](int Bin) {
    return Bins[0] == Bin ? Sums[0] : Bins[1] == Bin ? Sums[1] : Bins[2] == Bin ? Sums[2] : 0;
  };
  if (Top == InfiniteBin)
    return (Of(Top) ? __builtin_inf() : 0) - (Of(Top - 1) ? __builtin_inf() : 0);
  return Top < 2 ? -0.0
                 : (Of(Top) + (Of(Top - 1) + Of(Top - 2) / Radix) / Radix) *
                       withExponent(DigitBits * (Top - 2) + 1);
}

} // namespace adpass::runtime
