// Gives library functions the bodies that runtime/host/bodies has for them.
#pragma once

#include "support/IR.h"

namespace adpass {

/// Redirects each call in \p F of a library function NAME to `__adpass_body_NAME`, if there is one
/// of the same type. The body is then cloned, inlined and differentiated like the user's code.
void supplyBodies(Function &F);

} // namespace adpass
