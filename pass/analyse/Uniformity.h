// How values probably differ between threads.
//
// This is a guess about data flow alone, made to choose among ways of accumulating that are all
// always right. LLVM's own analysis must be certain, and so gives up on any load through a generic
// pointer.
#pragma once

#include "Interface.h"
#include "support/IR.h"

namespace adpass {

class Uniformity {
public:
  explicit Uniformity(const Module &M);

  /// How \p V differs among the lanes of a warp.
  runtime::Spread spreadOf(const Value &V) const;
  /// Whether every block of the grid has the same \p V.
  bool isSameInAllBlocks(const Value &V) const { return !(Ways.lookup(&V) & ByBlock); }

private:
  enum Way : unsigned { ByLane = 1, Irregularly = 2, ByBlock = 4 };

  static unsigned startOf(const Instruction &I);

  /// The ways in which each value varies, or the contents of each alloca.
  DenseMap<const Value *, unsigned> Ways;
};

} // namespace adpass
