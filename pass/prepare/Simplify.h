// Simplification that keeps derivatives as well as values.
#pragma once

#include "support/IR.h"

namespace adpass {

/// Makes the copies that the `byval` parameters of \p F imply.
void copyByValParameters(Function &F);

/// Cleans \p F up enough to judge its size and to inline it. May be repeated.
void simplify(Function &F);

/// Optimises the loops of \p F, splits its vectors, and removes what simplify() left in it.
void finishSimplifying(Function &F);

} // namespace adpass
