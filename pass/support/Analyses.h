// LLVM's analyses of one function, for a stage that has no pass manager to ask.
#pragma once

#include "support/IR.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"

namespace adpass {

struct Analyses {
  explicit Analyses(Function &F)
      : DT(F), LI(DT), AC(F), TLII(tripleOf(*F.getParent())), TLI(TLII), SE(F, TLI, AC, DT, LI) {}

  DominatorTree DT;
  LoopInfo LI;
  AssumptionCache AC;
  TargetLibraryInfoImpl TLII;
  TargetLibraryInfo TLI;
  ScalarEvolution SE;
};

/// Whether \p A and \p B may overlap, even if they are of different trips of a loop.
bool mayAliasAcrossTrips(AAResults &AA, const MemoryLocation &A, const MemoryLocation &B);

} // namespace adpass
