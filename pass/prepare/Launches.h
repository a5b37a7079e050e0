// Kernel launches and device variables in host code, in the forms that have rules.
#pragma once

#include "prepare/Prepare.h"

namespace adpass {

/// Whether \p I needs the address of a device variable, which only the root function has.
bool usesDeviceVariables(Instruction &I);

/// In host code, turns launches into operations on packs, and variables into allocations.
void raiseLaunches(Program &P, Diagnostics &Diags);

} // namespace adpass
