// `-adpass-deterministic`: the order in which threads add to a shadow mustn't show in its bits.
//
//   the address is proved to be     the addition
//   one thread's alone              stays as it is
//   the same in the whole grid      is tallied over the grid, as lower/BlockSums.cpp does it
//   in one shared variable          goes to a tally beside that variable
//   anything, in a reverse variant  goes to a tally in the ledger that the host supplies
//
// Any other gets a warning. runtime/device/Tally.h says why a tally has no order. Whatever reads a
// shadow that has tallies also reads those.
#pragma once

#include "lower/ThreadBlock.h"

namespace adpass {

/// Makes additions of the kernel's own float atomics in each forward variant, which can then stand
/// in for its kernel. Their sums may well be what a gradient depends on.
void adoptPrimalAdditions(Module &M);

/// Finds the Sharers of each addition.
void proveSharers(Module &M);

void tallySharedVariables(Module &M, Remarks &Said);

/// Sends what is left in the reverse variants to their ledgers, and warns of all the rest.
/// Kernels that are \p Mixed may touch shadows by plain accesses, which would miss the tallies.
void finishDeterministic(Module &M, const SmallPtrSetImpl<Function *> &Mixed, ThreadBlocks &Kernels,
                         Remarks &Said);

/// Tells the summary that \p Variant has tallies of type \p Ty, by a bit that \p Shift moves.
void noteTallied(Function &Variant, Type *Ty, unsigned Shift = 0);

} // namespace adpass
