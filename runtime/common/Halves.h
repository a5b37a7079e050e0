// Sums of 16-bit numbers. A host adds them by their bits, since the compiler's own conversions
// would need a recent libgcc.
#pragma once

#include "common/Platform.h"

#ifdef __NVPTX__
ADPASS_API _Float16 __adpass_shadow_add_half(_Float16 *Address, _Float16 Amount);
ADPASS_API __bf16 __adpass_shadow_add_bfloat(__bf16 *Address, __bf16 Amount);
#endif

namespace adpass::runtime {

/// A number with a sign, \p Fraction bits after the point, and an exponent between them.
template <unsigned Fraction> struct Short {
  static constexpr uint64_t Sign = 0x8000, Infinity = Sign - (1 << Fraction);
  static constexpr uint64_t Bias = Infinity >> (Fraction + 1), Dropped = 52 - Fraction;

  static Short nearest(double X) {
    const uint64_t Whole = __builtin_bit_cast(uint64_t, X), Negative = Whole >> 48 & Sign;
    if (__builtin_isnan(X))
      return {Sign - 1};
    const uint64_t Exponent = Whole >> 52 & 0x7ff, Least = 1024 - Bias;
    if (Exponent > 1023 + Bias)
      return {static_cast<uint16_t>(Negative | Infinity)};
    const uint64_t Binade = Exponent < Least ? Least : Exponent;
    // An addition rounds to the last place of the larger number.
    const uint64_t Large = (Binade + Dropped) << 52;
    const uint64_t Units =
        __builtin_bit_cast(uint64_t, __builtin_fabs(X) + __builtin_bit_cast(double, Large)) - Large;
    return {static_cast<uint16_t>(Negative | (((Binade - Least) << Fraction) + Units))};
  }

  double value() const {
    const uint64_t Size = Bits & ~Sign, Exponent = Size >> Fraction;
    const uint64_t Units = Size - ((Exponent ? Exponent - 1 : 0) << Fraction);
    const uint64_t Unit = ((Exponent ? Exponent : 1) + 1023 - Bias - Fraction) << 52;
    const double X = Size > Infinity ? __builtin_nan("")
                     : Size == Infinity
                         ? __builtin_inf()
                         : static_cast<double>(Units) * __builtin_bit_cast(double, Unit);
    return Bits & Sign ? -X : X;
  }

  void operator+=(Short Other) { *this = nearest(value() + Other.value()); }

  uint16_t Bits;
};

#ifdef __NVPTX__
using Half = _Float16;
using BFloat = __bf16;

inline void addToShadow(char *Address, Half Amount) {
  __adpass_shadow_add_half(reinterpret_cast<Half *>(Address), Amount);
}
inline void addToShadow(char *Address, BFloat Amount) {
  __adpass_shadow_add_bfloat(reinterpret_cast<BFloat *>(Address), Amount);
}
#else
using Half = Short<10>;
using BFloat = Short<7>;
#endif

} // namespace adpass::runtime
