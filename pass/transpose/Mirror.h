// The reverse sweep's control flow.
#pragma once

#include "transpose/Adjoints.h"

namespace adpass {

/// Builds the reverse sweep of \p Linear in `Out.Reverse`, and pairs its loops. Returns its first
/// block, or null if the function never returns. Its last block is left to \p Finish.
BasicBlock *mirror(const LinearFunction &Linear, Sweeps &Out,
                   const DenseMap<Instruction *, ForwardCall> &Calls, const Barriers &Threads,
                   function_ref<void(IRBuilderBase &, Adjoints &)> Finish);

} // namespace adpass
