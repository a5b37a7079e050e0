// Lower: from the operations of support/Operations.h to code for the target.
#pragma once

#include "support/IR.h"

namespace adpass {

/// The functions that were generated for one request. The first is called where the request was.
using Derivative = SmallVector<Function *>;

/// Tidies up the functions of a derivative, and says whether they are valid IR.
bool finalise(ArrayRef<Function *> Functions);

/// Lowers all the derivatives of \p M, choosing on a device how threads add to shared shadows.
void lowerDerivatives(Module &M, ArrayRef<Derivative> All);

/// Expands the scale, tape and defer operations.
void lowerOperations(const Derivative &D);

/// Brings in what \p M needs of the runtime and of libdevice.
void linkLibraries(Module &M);

} // namespace adpass
