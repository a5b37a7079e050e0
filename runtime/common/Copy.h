// What reverse mode does for a copy or a fill, given the layout of the bytes.
#pragma once

#include "common/Platform.h"

namespace adpass::runtime {

struct Runs {
  const Layout *L;

  const Run *begin() const { return reinterpret_cast<const Run *>(L + 1); }
  const Run *end() const { return begin() + L->NumRuns; }
};

inline size_t sizeOf(Scalar Kind) {
  return Kind == Scalar::Float ? 4 : Kind == Scalar::LongDouble ? sizeof(long double) : 8;
}

/// Copies the shadow pointers, in the forward sweep.
ADPASS_API void __adpass_copy_pointers(const Layout *L, char *Dest, char *Source, size_t Bytes);
/// Moves the adjoints of \p Dest onto those of \p Source. The two may overlap.
ADPASS_API void __adpass_copy_adjoint(const Layout *L, char *Dest, char *Source, size_t Bytes);
/// Clears the adjoints of \p Dest, and leaves its shadow pointers.
ADPASS_API void __adpass_zero_adjoint(const Layout *L, char *Dest, char *, size_t Bytes);

} // namespace adpass::runtime
