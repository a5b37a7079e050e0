// What LLVM's scalariser needs done first, to split vectors into whole numbers.
#pragma once

#include "support/IR.h"

namespace adpass {

void prepareToSplitVectors(Function &F);

} // namespace adpass
