// The functions of cuda_fp16.h and cuda_bf16.h that can't be differentiated as they are written.
#pragma once

#include "support/IR.h"

namespace adpass {

/// Replaces the calls that \p F makes to them with operations that have rules.
void raiseHalfCalls(Function &F);

/// Drops the alias information of \p F, a clone of \p Original, if it calls halves integers.
void forgetHalfTags(Function &F, const Function &Original);

} // namespace adpass
