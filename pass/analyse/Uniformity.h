// Which values the threads of a warp probably agree on.
//
// This is a guess about data flow alone, made to choose between two ways of accumulating that are
// both always right. LLVM's own analysis must be certain, and so gives up on any load through a
// generic pointer.
#pragma once

#include "support/IR.h"
#include "llvm/ADT/DenseSet.h"

namespace adpass {

class Uniformity {
public:
  explicit Uniformity(const Module &M);

  bool isLikelyUniform(const Value &V) const { return !Varying.contains(&V); }

private:
  /// Values that differ between threads, and allocas whose contents do.
  DenseSet<const Value *> Varying;
};

} // namespace adpass
