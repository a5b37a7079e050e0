// The runtime's bodies: C++ that is linked early, so that it can be differentiated.
#pragma once

#include "support/IR.h"

namespace adpass {

/// Redirects each call in \p F of a library function NAME to `__adpass_body_NAME`, if there is one
/// that fits. The body is then cloned, inlined and differentiated like the user's code.
void supplyBodies(Function &F);

/// Whether the host's library function \p Name has a body.
bool hasBody(StringRef Name);

/// Whether \p F is part of a body that states maps. Inlining it tells each call's operands apart.
bool statesMaps(const Function &F);

/// Erases those of them that are left over. They ask what only a request can answer.
void eraseUnusedBodies(Module &M);

/// Defines the device's bodies that the module of \p Caller declares, for its target so that it can
/// inline them.
void linkBodies(Function &Caller);

} // namespace adpass
