// Forks, and the levels at which the threads of a team accumulate. As on a device, a shadow that is
// one thread's takes a plain add, a sum stays in a register while its address stays the same, and
// the rest are atomic.

#include "support/Teams.h"
#include "lower/Lower.h"
#include "support/Operations.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

/// Each sum that is held costs a register, and a comparison wherever an adjoint is taken.
static constexpr size_t MaxHeld = 8;

static bool isTaking(const Instruction &I) { return isSharedAccess(I, AtomicRMWInst::Xchg); }

static bool isAdding(const Instruction &I) {
  return isSharedAccess(I, AtomicRMWInst::FAdd) && I.use_empty();
}

static SmallVector<Instruction *> allIn(const Loop &L, bool (*Wanted)(const Instruction &)) {
  SmallVector<Instruction *> Found;
  for (BasicBlock *BB : L.blocks())
    copy_if(make_pointer_range(*BB), std::back_inserter(Found),
            [&](Instruction *I) { return Wanted(*I); });
  return Found;
}

/// Whether \p I may see a shared shadow, or let another thread see it, other than by taking it.
static bool mayNotice(const Instruction &I) {
  if (isa<CallBase>(I))
    return I.mayReadOrWriteMemory() && !isRuntimeCall(I, "tape_") &&
           !cast<CallBase>(I).onlyAccessesInaccessibleMemory();
  return I.isAtomic() && !isTaking(I) && !isAdding(I);
}

/// Puts off \p Addition, whose address \p L doesn't change, until that ends.
static void hold(AtomicRMWInst &Addition, const Loop &L) {
  Value *Address = Addition.getPointerOperand();
  Type *Ty = Addition.getType();
  Value *Zero = ConstantFP::getZero(Ty);
  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  Value *Sum = createLocal(B, Ty, "held");
  B.CreateStore(Zero, Sum);
  B.SetInsertPoint(&Addition);
  B.CreateStore(createSum(B, B.CreateLoad(Ty, Sum), Addition.getValOperand()), Sum);
  for (Instruction *Take : allIn(L, isTaking)) {
    if (Take->getType() != Ty)
      continue;
    B.SetInsertPoint(after(*Take));
    Value *Same = B.CreateICmpEQ(Take->getOperand(0), Address), *Held = B.CreateLoad(Ty, Sum);
    B.CreateStore(B.CreateSelect(Same, Zero, Held), Sum);
    Value *Whole = createSum(B, Take, B.CreateSelect(Same, Held, Zero));
    Take->replaceUsesWithIf(Whole, [&](const Use &U) { return U.getUser() != Whole; });
  }
  BasicBlock *Exit = L.getUniqueExitBlock();
  Addition.moveBefore(*Exit, Exit->getFirstInsertionPt());
  B.SetInsertPoint(&Addition);
  Addition.setOperand(1, B.CreateLoad(Ty, Sum));
}

static void holdSums(const Loop &L) {
  if (!L.isLoopSimplifyForm() || !L.getUniqueExitBlock() || !allIn(L, mayNotice).empty())
    return;
  // An addition that isn't made on every trip may have no address on the others.
  const DominatorTree DT(*L.getHeader()->getParent());
  size_t Held = 0;
  for (Instruction *Addition : allIn(L, isAdding))
    if (bool Changed = false; Held < MaxHeld &&
                              DT.dominates(Addition->getParent(), L.getUniqueExitBlock()) &&
                              L.makeLoopInvariant(Addition->getOperand(0), Changed)) {
      hold(cast<AtomicRMWInst>(*Addition), L);
      ++Held;
    }
}

void lowerTeamAccesses(Function &F, bool Mixed) {
  auto Shared = [&] {
    return to_vector(make_filter_range(make_pointer_range(instructions(F)),
                                       [](Instruction *I) { return isSharedAccess(*I); }));
  };
  if (Shared().empty())
    return;
  runPasses(F, "loop-simplify");
  const DominatorTree DT(F);
  const LoopInfo LI(DT);
  // Where the primal stores, no other thread reads. Threads that all store to one place race, but
  // programs do that with equal values, so only an address that a loop moves is taken as one's own.
  DenseSet<std::pair<Value *, BasicBlock *>> Owned;
  for (Instruction *I : Shared())
    if (const Loop *L = LI.getLoopFor(I->getParent()); isTaking(*I) && L &&
                                                       !L->isLoopInvariant(I->getOperand(0)) &&
                                                       none_of(*I->getParent(), mayNotice))
      Owned.insert({I->getOperand(0), I->getParent()});
  const auto Loops = LI.getLoopsInPreorder();
  for (const Loop *L : reverse(Loops))
    if (!Mixed)
      holdSums(*L);
  for (Instruction *I : Shared()) {
    if (Owned.contains({I->getOperand(0), I->getParent()})) {
      makePlain(*I);
      continue;
    }
    setAtomicSyncScopeID(I, SyncScope::System);
    // The hardware can do without the alignment, and a call to libatomic may not link.
    const Align Natural(sizeOf(I->getType(), F.getDataLayout()));
    isa<LoadInst>(I) ? cast<LoadInst>(I)->setAlignment(Natural)
                     : cast<AtomicRMWInst>(I)->setAlignment(Natural);
  }
  runPasses(F, "mem2reg");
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
