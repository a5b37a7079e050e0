// Turns inline PTX into IR that the analyses can follow, and that computes the same bits on a GPU.
#pragma once

#include "support/IR.h"

namespace adpass {

/// Replaces each asm in \p F that can be translated as a whole, and leaves the others as they are.
/// It may split blocks, and does nothing to host code.
void raisePtx(Function &F);

/// The instruction that kept raisePtx from translating \p Call, or "".
StringRef obstacleIn(const CallBase &Call);

} // namespace adpass
