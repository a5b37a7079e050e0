// Additions at constant distances from each other are made together, so that they share one round
// of shuffles, one comparison of the lanes' addresses, or one access to memory.
// They wait for the last of them, past loads that are repeatable, since those aren't of shadows.
#pragma once

#include "lower/Additions.h"

namespace adpass {

/// Unrolls the loops in which a whole warp walks along a shadow, so that trips can share a batch.
void unrollForBatches(Function &F);

/// Turns the additions of \p F, apart from those in \p Kept, into calls to the runtime.
void batchAdditions(Function &F, const SmallPtrSetImpl<Instruction *> &Kept, Remarks &Said);

} // namespace adpass
