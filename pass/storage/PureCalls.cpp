#include "storage/PureCalls.h"

#include "rules/Library.h"
#include "storage/Policy.h"
#include "support/Operations.h"
#include "support/Teams.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace adpass {

static Function *definedCallee(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return Call && classify(*Call) == CallKind::Defined && !isFork(Call) ? calleeOf(*Call) : nullptr;
}

static bool isPure(const Function &F, SmallPtrSetImpl<const Function *> &Seen) {
  return !Seen.insert(&F).second || all_of(instructions(F), [&](const Instruction &I) {
    if (const Function *Callee = definedCallee(I))
      return isPure(*Callee, Seen);
    const Value *Pointer = getLoadStorePointerOperand(&I);
    return isa<PHINode, AllocaInst, BranchInst, SwitchInst, ReturnInst>(I) || isReproducible(I) ||
           (Pointer && !I.isVolatile() && isa<AllocaInst>(getUnderlyingObject(Pointer)));
  });
}

bool isPureCall(const Instruction &I) {
  SmallPtrSet<const Function *, 8> Seen;
  return definedCallee(I) && isPure(*definedCallee(I), Seen);
}

static void redirect(Instruction &I, Sweeps &Root) {
  Function *Callee = definedCallee(I), *Copy = Root.Untaped.lookup(Callee);
  if (!Copy) {
    ValueToValueMapTy Map;
    Copy = Root.Untaped[Callee] = CloneFunction(Callee, Map);
    // So the first run goes, if nothing needs its results.
    Copy->setOnlyReadsMemory();
    Copy->setWillReturn();
    Copy->setDoesNotThrow();
    for (Instruction &Inner : make_filter_range(instructions(Copy), definedCallee))
      redirect(Inner, Root);
  }
  cast<CallInst>(I).setCalledFunction(Copy);
}

void callWithoutTape(const LoopPair &L, Sweeps &Root) {
  for (BasicBlock *BB : L.Blocks)
    for (Instruction &I : make_filter_range(*BB, isPureCall))
      redirect(I, Root);
}

} // namespace adpass
