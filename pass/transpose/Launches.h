// What the forward sweep does for the reverse kernels that will follow it.
#pragma once

#include "transpose/Sweeps.h"

namespace adpass {

/// Makes \p L record its launches on \p Tape, and announce its writes to device memory so that what
/// they need can be saved first. All frees of such memory wait for the reverse sweep.
void recordLaunches(LinearFunction &L, Value *Tape);

} // namespace adpass
