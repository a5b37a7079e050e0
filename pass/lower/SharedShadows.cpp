// An addition to a shadow that threads may share is made at the cheapest safe level.
//
//   the caller's own variable            a plain add
//   the same address all through a loop  summed in a register, then as below
//   an address that varies by thread     an atomic add
//   ...as the data say                   first summed over any lanes that crowd on one address
//   an address that threads agree on     summed over the warp, then one atomic add
//   ...with no synchronisation after it  summed over the block too, at the kernel's end
//
// The runtime checks that addresses really are equal, so a wrong guess only costs time.

#include "lower/Batches.h"
#include "lower/Determinism.h"
#include "lower/Holding.h"
#include "lower/Lower.h"
#include "lower/Prefetch.h"
#include "requests/Names.h"
#include "support/Options.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace adpass {

/// Whether \p Pointer leads to a variable of this thread, in its function or in every caller.
static bool isPrivate(const Value *Pointer, unsigned Depth = 0) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Pointer, Objects);
  return all_of(Objects, [&](const Value *Obj) {
    const auto *Arg = dyn_cast<Argument>(origin(const_cast<Value *>(Obj)));
    if (!Arg || Depth > MaxCallerDepth || !Arg->getParent()->isDiscardableIfUnused() ||
        Arg->getParent()->hasAddressTaken() || isKernel(*Arg->getParent()))
      return isa<AllocaInst>(origin(const_cast<Value *>(Obj)));
    return all_of(Arg->getParent()->users(), [&](const User *Call) {
      return isPrivate(cast<CallBase>(Call)->getArgOperand(Arg->getArgNo()), Depth + 1);
    });
  });
}

/// Skips the accesses that would go to a scratch variable. What is left has one address space.
static void bypassScratch(Function &F) {
  SmallVector<Use *> Addresses;
  for (Instruction &I : instructions(F))
    if (isa<LoadInst, StoreInst, AtomicRMWInst>(I))
      if (Use &U = I.getOperandUse(isa<StoreInst>(I)); Guarded(U).IsConstant)
        Addresses.push_back(&U);
  for (Use *U : Addresses) {
    auto *Access = cast<Instruction>(U->getUser());
    const auto [IsConstant, Address] = Guarded(*U);
    BasicBlock *Before = Access->getParent();
    Instruction *Else = SplitBlockAndInsertIfElse(IsConstant, Access, false);
    if (!Access->use_empty()) {
      PHINode *Result = PHINode::Create(Access->getType(), 2, "", Access->getIterator());
      Access->replaceAllUsesWith(Result);
      Result->addIncoming(Constant::getNullValue(Access->getType()), Before);
      Result->addIncoming(Access, Else->getParent());
    }
    Access->moveBefore(placeOf(Else));
    U->set(Address);
  }
}

static bool changesIn(const Loop &L, const Value *Address) {
  SmallPtrSet<const Value *, 16> Seen;
  SmallVector<const Value *> Pending{Address};
  while (!Pending.empty()) {
    const auto *I = dyn_cast<Instruction>(Pending.pop_back_val());
    if (!I || !L.contains(I) || !Seen.insert(I).second)
      continue;
    if (isa<PHINode>(I))
      return true;
    append_range(Pending, I->operand_values());
  }
  return false;
}

/// Makes the private accesses of \p F plain, and guesses at the addresses of its other additions.
static void survey(Function &F, const Uniformity &Threads, Remarks &Said) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!isSharedAccess(I) || isa<LoadInst>(I))
      continue;
    const Value &Address = *Guarded(I.getOperand(0)).Address;
    if (isPrivate(&Address)) {
      if (isAddition(I))
        tellHow(Said, I, "added with no atomic, since its shadow is the thread's own");
      makePlain(I);
    } else if (isAddition(I)) {
      Addressing{Threads.spreadOf(Address)}.attachTo(I);
    }
  }
}

/// Keeps sums in registers over their loops, and those that are uniform also past barriers, so that
/// they may go on to the level of the block.
static void holdDeviceSums(Function &F, bool Mixed, Remarks &Said) {
  const DominatorTree DT(F);
  const LoopInfo LI(DT);
  Holder Registers(F, Mixed ? Holder::MixedDerivative : Holder::ReverseSweep);
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!isAddition(I) || (Deterministic && Addressing::of(I).Proof == Sharers::Unknown))
      continue;
    const Loop *L = LI.getLoopFor(I.getParent());
    const bool Pays = L ? !changesIn(*L, I.getOperand(0))
                        : spreadOf(I) == Spread::Uniform && Registers.passesMeetings();
    if (!Pays || !Registers.canHold(I))
      continue;
    if (L)
      tellHow(Said, I, "first summed in a register, over its loop");
    Registers.hold(I);
  }
  Registers.serveAccesses();
  for (Instruction *Return :
       to_vector(make_pointer_range(make_filter_range(instructions(F), IsaPred<ReturnInst>))))
    Registers.release(*Return);
}

/// The additions of \p Root that may go on to the level of the block.
static SmallPtrSet<Instruction *, 4> findBlockSums(Function &Root) {
  const DominatorTree DT(Root);
  const LoopInfo LI(DT);
  const Holder Registers(Root, Holder::Kernel);
  SmallPtrSet<Instruction *, 4> Sums;
  for (Instruction &I : instructions(Root))
    if (isAddition(I) && spreadOf(I) == Spread::Uniform && !LI.getLoopFor(I.getParent()) &&
        !isInBlock(*I.getOperand(0)) && Sums.size() < Holder::MaxSums && Registers.canHold(I))
      Sums.insert(&I);
  return Sums;
}

static void lowerAccess(Instruction &I) {
  if (isa<LoadInst>(I))
    return makePlain(I);
  IRBuilder<> B(&I);
  I.replaceAllUsesWith(
      isTake(I) ? lowerTake(B, I)
                : callTyped(B, "add", I.getType(), {I.getOperand(0), I.getOperand(1)}, true));
  I.eraseFromParent();
}

/// The kernels that run a Mixed derivative.
static SmallPtrSet<Function *, 8> findMixedKernels(Module &M, ArrayRef<Derivative> All) {
  SmallPtrSet<Function *, 8> Mixed;
  for (Function &Kernel : make_filter_range(M, isKernel))
    if (const auto Used = reachableFrom(Kernel); any_of(All, [&](const Derivative &D) {
          return D.Mixed && Used.contains(D.Functions.front());
        }))
      Mixed.insert(&Kernel);
  return Mixed;
}

void lowerForDevice(Module &M, ArrayRef<Derivative> All, Remarks &Said) {
  SmallPtrSet<Function *, 8> Mixed;
  if (Deterministic) {
    Mixed = findMixedKernels(M, All);
    adoptPrimalAdditions(M);
  }
  const Uniformity Threads(M);
  for (Function &F : M)
    survey(F, Threads, Said);
  prefetchShadows(M, Threads);
  if (Deterministic)
    proveSharers(M);
  const SmallPtrSet<Instruction *, 4> None;
  SmallVector<Function *> Roots;
  for (const Derivative &D : All) {
    Roots.push_back(D.Functions.front());
    for (Function *F : D.Functions) {
      // Here even a load that could be repeated may be of a shadow.
      if (D.Mixed)
        for_each(instructions(F), forgetMarks);
      holdDeviceSums(*F, D.Mixed, Said);
    }
    lowerOperations(D);
    for (Function *F : D.Functions) {
      if (!Deterministic) {
        unrollForBatches(*F);
        batchAdditions(*F, F == Roots.back() ? findBlockSums(*F) : None, Said);
      }
      for_each(*F, pairSinesWithCosines);
      bypassScratch(*F);
    }
  }
  if (Deterministic)
    tallySharedVariables(M, Said);
  ThreadBlocks Kernels;
  sumOverBlocks(Roots, Kernels, Said);
  if (Deterministic)
    finishDeterministic(M, Mixed, Kernels, Said);
  for (Function &F : M) {
    // The loads of one request may be of what another adds to.
    if (any_of(instructions(F), isAddition))
      for_each(instructions(F), forgetMarks);
    batchAdditions(F, None, Said);
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (isSharedAccess(I))
        lowerAccess(I);
  }
  lowerBlockShadows(M, Kernels);
}

} // namespace adpass
