// A call to a variadic function gets a copy of it with fixed parameters. The copy lays the extra
// ones out in memory as the ABI would, and starts each va_list there.
#pragma once

#include "support/IR.h"

namespace adpass {

/// Redirects the calls in \p F to variadic functions that have a body, where the ABI is known.
void fixVariadicCalls(Function &F);

} // namespace adpass
