// Calls that a replay can make again: those that write only their own variables, and read only
// those or what is never overwritten. The root is planned first, so no sweep has a frame yet.
#pragma once

#include "transpose/Sweeps.h"

namespace adpass {

bool isPureCall(const Instruction &I);

/// Makes the pure calls of \p L, which is now replayed, go to copies that will store nothing.
void callWithoutTape(const LoopPair &L, Sweeps &Root);

} // namespace adpass
