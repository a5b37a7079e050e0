// An address or an integer as a sum of multiples of other values.
//
// Scalar evolution drops the flags that say that an index doesn't wrap, and so can't see that
// `x[4 * j + 1]` lies next to `x[4 * j]`.
#pragma once

#include "support/IR.h"
#include "llvm/ADT/MapVector.h"

namespace adpass {

struct Affine {
  using Resolver = function_ref<const Value *(const Value *)>;

  /// Takes \p V apart as far as no step can wrap. With \p Resolve, which finds what a value stands
  /// for, no step is taken to wrap.
  Affine(const Value &V, const DataLayout &DL, Resolver Resolve = nullptr);

  bool hasSameTerms(const Affine &Other) const;

  /// The factor of each value. Integers are signed, and a pointer is an address.
  SmallMapVector<const Value *, int64_t, 4> Terms;
  int64_t Constant = 0;

private:
  void add(const Value *V, int64_t Factor, const DataLayout &DL, Resolver Resolve);

  unsigned Steps = 0;
};

} // namespace adpass
