#include "lower/TeamSums.h"

#include "lower/Additions.h"
#include "llvm/IR/Dominators.h"

namespace adpass {

/// Each sum that is held costs a register, and a comparison wherever an adjoint is taken.
static constexpr size_t MaxHeld = 8;

bool isTaking(const Instruction &I) { return isSharedAccess(I, AtomicRMWInst::Xchg); }

bool isAdding(const Instruction &I) {
  return isSharedAccess(I, AtomicRMWInst::FAdd) && I.use_empty();
}

SmallVector<Instruction *> allIn(const Loop &L, bool (*Wanted)(const Instruction &)) {
  SmallVector<Instruction *> Found;
  for (BasicBlock *BB : L.blocks())
    copy_if(make_pointer_range(*BB), std::back_inserter(Found),
            [&](Instruction *I) { return Wanted(*I); });
  return Found;
}

bool mayNotice(const Instruction &I) {
  if (isa<CallBase>(I))
    return I.mayReadOrWriteMemory() && !isRuntimeCall(I, "tape_") &&
           !cast<CallBase>(I).onlyAccessesInaccessibleMemory();
  return I.isAtomic() && !isTaking(I) && !isAdding(I);
}

void serveTakes(IRBuilderBase &B, const Loop &L, Type *Ty, function_ref<Value *(Value *)> Claim) {
  for (Instruction *Take : allIn(L, isTaking)) {
    if (Take->getType() != Ty)
      continue;
    B.SetInsertPoint(after(*Take));
    addToResult(B, *Take, Claim(Take->getOperand(0)))->setFastMathFlags(sumFlags());
  }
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
  serveTakes(B, L, Ty, [&](Value *Taken) {
    Value *Same = B.CreateICmpEQ(Taken, Address), *Held = B.CreateLoad(Ty, Sum);
    B.CreateStore(B.CreateSelect(Same, Zero, Held), Sum);
    return B.CreateSelect(Same, Held, Zero);
  });
  BasicBlock *Exit = L.getUniqueExitBlock();
  Addition.moveBefore(*Exit, Exit->getFirstInsertionPt());
  B.SetInsertPoint(&Addition);
  Addition.setOperand(1, B.CreateLoad(Ty, Sum));
}

bool canPutOff(const Loop *L) {
  return L && L->isLoopSimplifyForm() && L->getUniqueExitBlock() && allIn(*L, mayNotice).empty();
}

void holdSums(Function &F) {
  const DominatorTree DT(F);
  const LoopInfo LI(DT);
  const auto Loops = LI.getLoopsInPreorder();
  for (const Loop *L : make_filter_range(reverse(Loops), canPutOff)) {
    size_t Held = 0;
    // An addition that isn't made on every trip may have no address on the others.
    for (Instruction *Addition : allIn(*L, isAdding))
      if (bool Changed = false; Held < MaxHeld &&
                                DT.dominates(Addition->getParent(), L->getUniqueExitBlock()) &&
                                L->makeLoopInvariant(Addition->getOperand(0), Changed)) {
        hold(cast<AtomicRMWInst>(*Addition), *L);
        ++Held;
      }
  }
}

} // namespace adpass
