// Atomic updates of 16-bit numbers that have no instruction of their own.
#pragma once

#include <stdint.h>

namespace adpass::runtime {

/// Replaces the number at \p Address with \p Next of it, and returns the old one. The back end
/// would swap the whole word around it, which may reach past the end of an allocation.
template <class T, class Function> T updateShort(T *Address, Function Next) {
  for (uint16_t Guess = 0, Found;; Guess = Found) {
    const T Old = __builtin_bit_cast(T, Guess), New = Next(Old);
    asm volatile("atom.cas.b16 %0, [%1], %2, %3;"
                 : "=h"(Found)
                 : "l"(Address), "h"(Guess), "h"(__builtin_bit_cast(uint16_t, New))
                 : "memory");
    if (Found == Guess)
      return Old;
  }
}

} // namespace adpass::runtime
