// Forks, and the levels at which the threads of a team accumulate. As on a device, a shadow that is
// one thread's takes a plain add, sums are put off where they can be, and the rest are atomic.

#include "support/Teams.h"
#include "lower/Lower.h"
#include "lower/TeamSums.h"
#include "prepare/Bodies.h"
#include "support/Operations.h"
#include "support/Options.h"
#include "tune/Tune.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

static SmallVector<Instruction *> sharedAccesses(Function &F) {
  return to_vector(make_filter_range(make_pointer_range(instructions(F)),
                                     [](Instruction *I) { return isSharedAccess(*I); }));
}

/// Where the primal stores, no other thread reads. Threads that all store to one place race, but
/// programs do that with equal values, so only an address that a loop moves is taken as one's own.
/// This makes the additions plain, and returns the takes.
static SmallVector<Instruction *> claimOwned(Function &F) {
  const DominatorTree DT(F);
  const LoopInfo LI(DT);
  SmallVector<Instruction *> Takes;
  DenseSet<std::pair<Value *, BasicBlock *>> Owned;
  for (Instruction *I : sharedAccesses(F))
    if (const Loop *L = LI.getLoopFor(I->getParent()); isTaking(*I) && L &&
                                                       !L->isLoopInvariant(I->getOperand(0)) &&
                                                       none_of(*I->getParent(), mayNotice))
      Owned.insert({Takes.emplace_back(I)->getOperand(0), I->getParent()});
  for (Instruction *I : sharedAccesses(F))
    if (!isTaking(*I) && Owned.contains({I->getOperand(0), I->getParent()}))
      makePlain(*I);
  return Takes;
}

/// Whether \p F adds atomically in an innermost loop, or has the runtime do so.
static bool needsAtomics(Function &F) {
  const DominatorTree DT(F);
  const LoopInfo LI(DT);
  return any_of(instructions(F), [&](Instruction &I) {
    const Loop *L = LI.getLoopFor(I.getParent());
    const Function *Callee = isa<CallBase>(I) ? calleeOf(cast<CallBase>(I)) : nullptr;
    return (L && L->isInnermost() && isSharedAccess(I)) || isRuntimeCall(I, "copy_racing") ||
           (Callee && statesMaps(*Callee));
  });
}

static void makeSafe(Instruction &Access, bool Locked) {
  if (Locked) {
    IRBuilder<> B(&Access);
    callRuntime(B, "shadow_lock", Access.getOperand(0));
    B.SetInsertPoint(after(Access));
    callRuntime(B, "shadow_unlock", Access.getOperand(0));
    return makePlain(Access);
  }
  auto MakeAtomic = [](auto &I) {
    I.setSyncScopeID(SyncScope::System);
    // The hardware can do without the alignment, and a call to libatomic may not link.
    I.setAlignment(Align(sizeOf(I.getType(), I.getDataLayout())));
  };
  isa<LoadInst>(Access) ? MakeAtomic(cast<LoadInst>(Access))
                        : MakeAtomic(cast<AtomicRMWInst>(Access));
}

void lowerTeamAccesses(const Derivative &D, Remarks &Said) {
  SmallVector<CallInst *> Flushes;
  for (Function *F : D.Functions) {
    if (sharedAccesses(*F).empty())
      continue;
    if (Deterministic)
      Said.warn(*sharedAccesses(*F).front(), "results may differ from run to run: deterministic "
                                             "mode doesn't cover OpenMP's threads");
    foldLatches(*F);
    runPasses(*F, "loop-simplify");
    const SmallVector<Instruction *> Owned = claimOwned(*F);
    if (D.Mixed) {
      for (Instruction *Take : Owned)
        makePlain(*Take);
      continue;
    }
    holdSums(*F);
    append_range(Flushes, openWindows(*F, Owned));
  }
  // A lock serves a whole window for the price of one atomic, but then all must use the locks.
  const bool Locked = !Flushes.empty() && none_of(functionsInTeams(D.Functions),
                                                  [](Function *F) { return needsAtomics(*F); });
  for (CallInst *Flush : Flushes)
    Flush->setArgOperand(0, ConstantInt::get(Flush->getArgOperand(0)->getType(), Locked));
  for (Function *F : D.Functions)
    for (Instruction *Access : sharedAccesses(*F))
      makeSafe(*Access, Locked);
}

void lowerForks(Function &F) {
  if (!isTeam(&F))
    return;
  F.removeFnAttr(Team);
  IRBuilder<> B(F.getContext());
  auto *Arguments = StructType::get(F.getContext(), F.getFunctionType()->params());
  const SmallVector<User *> Forks(F.users());
  Function *Microtask = createFunctionLike(
      F, FunctionType::get(B.getVoidTy(), SmallVector<Type *>(3, B.getPtrTy()), false),
      F.getName() + ".microtask");
  B.SetInsertPoint(BasicBlock::Create(F.getContext(), "entry", Microtask));
  SmallVector<Value *> Args;
  for (auto [I, Ty] : enumerate(Arguments->elements()))
    Args.push_back(B.CreateLoad(Ty, B.CreateStructGEP(Arguments, Microtask->getArg(2), I)));
  B.CreateCall(&F, Args);
  B.CreateRetVoid();
  for (User *U : Forks) {
    auto *Fork = dyn_cast<CallInst>(U);
    if (!Fork)
      continue;
    B.SetInsertPoint(Fork);
    Value *Memory = createLocal(B, Arguments);
    for (auto [I, Arg] : enumerate(Fork->args()))
      B.CreateStore(Arg, B.CreateStructGEP(Arguments, Memory, I));
    callRuntime(B, "team_fork", {Microtask, Memory});
    Fork->eraseFromParent();
  }
}

} // namespace adpass
