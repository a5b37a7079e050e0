// The order of reads and writes: what is overwritten later, and what is never read again.
#pragma once

#include "analyse/Activity.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace adpass {

struct Overwrites {
  /// Stores to ad_dupnoneed memory that nothing reads afterwards. Only their shadows matter.
  SmallPtrSet<Instruction *, 4> Unneeded;
  /// Stores and atomic additions that may as well happen after the reverse sweep, in this order.
  SmallVector<Instruction *> Postponed;
  /// Atomic minima and maxima whose memory holds the winner throughout the reverse sweep.
  SmallPtrSet<Instruction *, 2> Final;
  /// Calls whose reverse rule reads memory that has been overwritten by then.
  SmallVector<CustomCall, 0> Stale;
};

/// Marks as repeatable each read whose memory still holds the same during the reverse sweep, given
/// that the stores in the result are dropped or postponed, and that frees of shadowed memory wait.
/// Marks other loads as steady in the loops that leave their memory alone.
Overwrites analyseOverwrites(const Program &P, const Activity &Active);

} // namespace adpass
