// What to store, and what to recompute from that.
#pragma once

#include "support/IR.h"

namespace adpass {

/// Whether running \p I again, on the same operands, certainly gives the same result.
bool isReproducible(const Instruction &I);

/// Chooses the fewest bytes to store such that each of \p Demanded is stored or cheap to recompute.
/// Values for which \p IsFree holds are to be had at no cost.
SmallVector<Value *> chooseStored(ArrayRef<Value *> Demanded, function_ref<bool(Value *)> IsFree,
                                  const DataLayout &DL);

} // namespace adpass
