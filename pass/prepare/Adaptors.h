// Calls to the forward and reverse rules that a program registers, whatever the ABI makes of them.
#pragma once

#include "requests/Request.h"

namespace adpass {

/// Makes a function with the type of \p F that calls it through a CustomCall, for its rule in
/// \p Direction, and adds the \p Adaptors that this may call. Fails if the rule doesn't fit \p F.
Expected<Function *> wrapForRule(Function &F, Mode Direction,
                                 SmallVectorImpl<Function *> &Adaptors);

} // namespace adpass
