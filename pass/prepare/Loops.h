// One form for all control flow, so that its mirror image has the same form.
#pragma once

#include "support/Diagnostics.h"

namespace adpass {

/// Whether \p F can be brought into that form. If not, it says why.
bool checkControlFlow(Function &F, Diagnostics &Diags);

/// Brings the blocks and loops of \p F into the form that Program describes.
void normaliseControlFlow(Function &F);

/// Unrolls the loops of \p F that are certain to be short. Loads of one address then merge, and on
/// a device so do their atomic additions.
void unrollShortLoops(Function &F);

/// If the header phi \p Phi grows by a loop-invariant step on each trip, the instruction that adds
/// the step, which is its operand 1. \p InLoop tells the loop's blocks.
Instruction *inductionStep(PHINode &Phi, const BasicBlock &Latch,
                           function_ref<bool(const BasicBlock *)> InLoop);

} // namespace adpass
