// Puts calls to the maths libraries in the form that the table of rules expects.
#pragma once

#include "support/IR.h"

namespace adpass {

/// If \p Call is to a maths function, leaves calls that have one result each and no effects. May
/// erase \p Call, and may be repeated.
void simplifyMaths(CallInst &Call);

} // namespace adpass
