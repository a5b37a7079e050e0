// The limits on size and nesting, which keep a compile from running for hours or out of stack.
#pragma once

#include "support/Diagnostics.h"

namespace adpass {

/// Whether the code that \p Target calls is within the limits. This looks at each instruction once.
bool checkLimits(Function &Target, Diagnostics &Diags);

} // namespace adpass
