// Brings the idioms of device code into the few forms that have rules.
#pragma once

#include "support/IR.h"

namespace adpass {

/// Turns the shuffles of \p F into operations on whole numbers.
void raiseShuffles(Function &F);

/// Turns compare-and-swap loops that add, or take a minimum or maximum, into one atomic operation.
void raiseAtomicLoops(Function &F);

} // namespace adpass
