#include "prepare/Limits.h"

#include "rules/Library.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

static constexpr unsigned MaxInstructions = 500000, MaxCallDepth = 2000, MaxLoopDepth = 64;

static Function *definedCallee(Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  return Call && classify(*Call) == CallKind::Defined ? calleeOf(*Call) : nullptr;
}

bool checkLimits(Function &Target, Diagnostics &Diags) {
  auto Exceeds = [&](unsigned Value, unsigned Limit, const char *What) {
    if (Value > Limit)
      Diags.error(quote(Target) + " has more than " + Twine(Limit) + " " + What +
                  ", counting what it calls; differentiate it in parts");
    return Value > Limit;
  };
  struct Height {
    unsigned Calls = 0, Loops = 0;
  };
  // Each function is on the stack twice: to be opened, and then to be measured after its callees.
  // A call that closes a cycle finds a height of zero.
  DenseMap<Function *, Height> Heights;
  SmallVector<std::pair<Function *, bool>> Pending{{&Target, false}};
  for (unsigned Instructions = 0; !Pending.empty();) {
    const auto [F, IsOpen] = Pending.pop_back_val();
    if (!IsOpen && !F->isDeclaration() && Heights.try_emplace(F).second) {
      if (Exceeds(Instructions += F->getInstructionCount(), MaxInstructions, "instructions"))
        return false;
      Pending.emplace_back(F, true);
      for (Instruction &I : instructions(F))
        if (Function *Callee = definedCallee(I))
          Pending.emplace_back(Callee, false);
    }
    if (!IsOpen)
      continue;
    const LoopInfo Loops{DominatorTree(*F)};
    Height Own;
    for (Instruction &I : instructions(F)) {
      Function *Callee = definedCallee(I);
      const Height Below = Callee ? Heights.lookup(Callee) : Height();
      Own.Calls = std::max(Own.Calls, Callee ? Below.Calls + 1 : 0);
      Own.Loops = std::max(Own.Loops, Below.Loops + Loops.getLoopDepth(I.getParent()));
    }
    Heights[F] = Own;
    if (Exceeds(Own.Calls, MaxCallDepth, "levels of calls") ||
        Exceeds(Own.Loops, MaxLoopDepth, "levels of loops"))
      return false;
  }
  return true;
}

} // namespace adpass
