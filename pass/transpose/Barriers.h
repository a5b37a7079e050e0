// The transpose of a barrier is a barrier. Two things more are needed around the reverse sweep.
//
// A thread that returns early would have left the kernel, and stopped counting. Now it stays, and
// its reverse barriers must not pair with the forward ones of the others. So where that may happen,
// it waits at the turn, through the barriers that it has missed and then through their transposes.
//
// The reverse sweep ends with the transpose of what came before the first barrier. Code after the
// request may rely on that barrier to be clear of it, so the request ends with one more.
#pragma once

#include "transpose/Sweeps.h"

namespace adpass {

class Barriers {
public:
  explicit Barriers(const LinearFunction &L);

  /// Emits the transpose of \p Barrier.
  void transpose(IRBuilderBase &B, CallBase &Barrier) const;
  /// Completes both sweeps of the root, given the branch from one to the other.
  void finish(Instruction &Turn, Sweeps &Out) const;

private:
  SmallVector<CallBase *> OfBlock, OfWarp; ///< Those that every thread, or every lane, must pass.
  bool MayLeaveEarly = false;
};

} // namespace adpass
