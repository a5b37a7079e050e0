// What reverse mode does for a copy or a fill, given the layout of the bytes.
#pragma once

#include "common/Halves.h"

namespace adpass::runtime {

struct Runs {
  const Layout *L;

  const Run *begin() const { return reinterpret_cast<const Run *>(L + 1); }
  const Run *end() const { return begin() + L->NumRuns; }
};

/// Calls \p Visit with a zero of the type that \p Kind names, unless that is a pointer.
template <class Visitor> void withNumber(Scalar Kind, Visitor Visit) {
  switch (Kind) {
  case Scalar::Pointer:
    return;
  case Scalar::Float:
    return Visit(0.0F);
  case Scalar::Double:
    return Visit(0.0);
  case Scalar::LongDouble:
    return Visit(0.0L);
  case Scalar::Half:
    return Visit(Half{});
  case Scalar::BFloat:
    return Visit(BFloat{});
  }
}

inline size_t sizeOf(Scalar Kind) {
  size_t Size = sizeof(void *);
  withNumber(Kind, [&](auto Zero) { Size = sizeof Zero; });
  return Size;
}

inline void addToShadow(char *Address, const char *Amount, Scalar Kind) {
  withNumber(Kind, [=](auto Number) {
    __builtin_memcpy(&Number, Amount, sizeof Number);
    addToShadow(Address, Number);
  });
}

/// Copies the shadow pointers, in the forward sweep.
ADPASS_API void __adpass_copy_pointers(const Layout *L, char *Dest, char *Source, size_t Bytes);
/// Moves the adjoints of \p Dest onto those of \p Source. The two may overlap.
ADPASS_API void __adpass_copy_adjoint(const Layout *L, char *Dest, char *Source, size_t Bytes);
/// Clears the adjoints of \p Dest, and leaves its shadow pointers.
ADPASS_API void __adpass_zero_adjoint(const Layout *L, char *Dest, char *, size_t Bytes);

} // namespace adpass::runtime
