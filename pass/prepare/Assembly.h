// The single instructions that vector libraries write as inline assembly, to get round compilers.
#pragma once

#include "support/IR.h"

namespace adpass {

/// Replaces with IR each minimum, maximum, fused multiply-add and empty barrier on floats in \p F.
void raiseAssembly(Function &F);

} // namespace adpass
