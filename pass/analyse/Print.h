// What the analyses found, as comments in the IR.
#pragma once

#include "analyse/Activity.h"

namespace adpass {

/// Prints \p F with each value's properties and targets, and the layout of each untyped transfer.
void printAnalyses(raw_ostream &OS, const Function &F, const Activity &Active);

} // namespace adpass
