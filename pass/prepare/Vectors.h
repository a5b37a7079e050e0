// What LLVM's scalariser needs done first, to split vectors into whole numbers.
#pragma once

#include "support/IR.h"

namespace adpass {

void prepareToSplitVectors(Function &F);

/// Evaluates the casts of constant vectors that splitting may leave, so that masks can be read.
void foldCasts(Function &F);

} // namespace adpass
