// Puts calls of CUDA's host functions in the forms that the rules know.
#pragma once

#include "support/IR.h"

namespace adpass {

void normaliseCudaCalls(Function &F);

} // namespace adpass
