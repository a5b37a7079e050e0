// Puts calls of CUDA's host functions in the forms that the rules know.
#pragma once

#include "support/IR.h"

namespace adpass {

/// Makes the calls of \p F pass pointers where the driver API takes addresses as integers.
void normaliseCudaCalls(Function &F);

} // namespace adpass
