// Brings the idioms of device code into the few forms that have rules.
#pragma once

#include "prepare/Prepare.h"

namespace adpass {

/// Turns the shuffles of \p F into operations on whole numbers.
void raiseShuffles(Function &F);

/// Turns compare-and-swap loops that add, or take a minimum or maximum, into one atomic operation.
void raiseAtomicLoops(Function &F);

/// In a marked kernel, replaces each device variable with the parameter that stands for it.
void replaceVariables(Program &P, Diagnostics &Diags);

/// Removes the printing from a kernel that is replayed, since it has been seen already.
void removeOutput(Program &P);

} // namespace adpass
