// CUDA's 16-bit numbers are structs of `unsigned short` in IR. Only their names tell what they are.
#pragma once

#include "support/IR.h"

namespace adpass {

/// The IR type of the numbers in CUDA's type \p Name, such as `__half` or `__nv_bfloat162`, or
/// null.
Type *halfNamed(StringRef Name, LLVMContext &Ctx);

/// `half` for the struct of a `__half`, and so on for its relatives. Any other type is unchanged.
Type *unwrapHalf(Type *Ty);

/// Whether any of those structs is used in \p M.
bool usesHalves(const Module &M);

} // namespace adpass
