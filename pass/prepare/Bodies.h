// The runtime's bodies: C++ that is linked early, so that it can be differentiated.
#pragma once

#include "support/IR.h"

namespace adpass {

/// Redirects each call in \p F of a library function NAME to `__adpass_body_NAME`, if there is one
/// of the same type. The body is then cloned, inlined and differentiated like the user's code.
void supplyBodies(Function &F);

/// Whether the host's library function \p Name has a body.
bool hasBody(StringRef Name);

/// Defines the bodies that the module of \p Caller declares, for its target so that it can inline
/// them.
void linkBodies(Function &Caller);

} // namespace adpass
