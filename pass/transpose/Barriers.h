// The transpose of a barrier is a barrier. Two things more are needed around the reverse sweep.
//
// A thread that returns early would have left the kernel, so that barriers and shuffles no longer
// waited for it. Now it stays, and its reverse ones must not pair with the others' forward ones. So
// where that may happen, it attends the meetings that it misses, and then their transposes:
//
//   a barrier       counts the threads that are still going; the others leave when that is zero
//   a whole warp's  shuffle, vote or barrier is announced by a ballot, and made by those who vote
//
// The reverse sweep ends with the transpose of what came before the first barrier. Code after the
// request may rely on that barrier to be clear of it, so the request ends with one more.
#pragma once

#include "transpose/Sweeps.h"

namespace adpass {

class Barriers {
public:
  /// \p Root is null unless \p L is its derivative.
  Barriers(const LinearFunction &L, const Entry *Root);

  /// Emits the transpose of \p Barrier.
  void transpose(IRBuilderBase &B, CallBase &Barrier) const;
  /// Completes \p Reverse, which undoes the shuffle \p Step.
  void pair(Instruction &Step, Instruction &Reverse) const;
  /// Completes both sweeps of the root, given the branch from one to the other.
  void finish(Instruction &Turn, Sweeps &Out) const;

private:
  void meet(IRBuilderBase &B, CallBase &Barrier, Value *Total) const;

  SmallVector<CallBase *> OfBlock, OfWarp; ///< Those that every thread, or every lane, may need.
  bool MayLeaveEarly = false, Counts = false;
};

} // namespace adpass
