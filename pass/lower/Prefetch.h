// While an atomic waits for its line to come from memory, those behind it in the same slice of L2
// wait too. That is dear where all blocks add to one hot address: on an H200, it more than doubles
// the time of a kernel that is bound by memory. So lines are fetched before their atomics are made.
#pragma once

#include "analyse/Uniformity.h"

namespace adpass {

void prefetchShadows(Module &M, const Uniformity &Threads);

/// Emits the runtime's call for the shared exchange \p Take.
Value *lowerTake(IRBuilderBase &B, Instruction &Take);

} // namespace adpass
