#include "prepare/Limits.h"

#include "rules/Library.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

namespace adpass {

static constexpr unsigned MaxInstructions = 500000, MaxCallDepth = 2000, MaxLoopDepth = 64;

bool checkLimits(Function &Target, Diagnostics &Diags) {
  auto Exceeds = [&](unsigned Value, unsigned Limit, const char *What) {
    if (Value > Limit)
      Diags.error(quote(Target) + " has more than " + Twine(Limit) + " " + What +
                  ", counting what it calls; differentiate it in parts");
    return Value > Limit;
  };
  struct Visit {
    Function *F;
    unsigned CallDepth, LoopDepth;
  };
  SmallPtrSet<Function *, 16> Seen;
  SmallVector<Visit> Pending{{&Target, 0, 0}};
  for (unsigned Instructions = 0; !Pending.empty();) {
    const auto [F, CallDepth, LoopDepth] = Pending.pop_back_val();
    if (F->isDeclaration() || !Seen.insert(F).second)
      continue;
    if (Exceeds(Instructions += F->getInstructionCount(), MaxInstructions, "instructions") ||
        Exceeds(CallDepth, MaxCallDepth, "levels of calls"))
      return false;
    const LoopInfo Loops{DominatorTree(*F)};
    for (BasicBlock &BB : *F) {
      const unsigned Depth = LoopDepth + Loops.getLoopDepth(&BB);
      if (Exceeds(Depth, MaxLoopDepth, "levels of loops"))
        return false;
      for (Instruction &I : BB)
        if (auto *Call = dyn_cast<CallBase>(&I); Call && classify(*Call) == CallKind::Defined)
          Pending.push_back({calleeOf(*Call), CallDepth + 1, Depth});
    }
  }
  return true;
}

} // namespace adpass
