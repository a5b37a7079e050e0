#include "lower/Prefetch.h"

#include "analyse/Agreement.h"
#include "lower/Additions.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

static constexpr StringLiteral Peeks = "adpass.peeks", Own = "adpass.own";

static bool isGlobalTake(const Instruction &I) { return isTake(I) && !isInBlock(*I.getOperand(0)); }

/// The address of \p Access, if it is computed, and likely to be of a line that isn't in the cache.
static Instruction *coldAddress(const Instruction &Access, const Uniformity &Threads) {
  auto *Address = dyn_cast<Instruction>(Guarded(Access.getOperand(0)).Address);
  return Address && !Threads.isSameInAllBlocks(*Address) && !isInBlock(*Address) &&
                 !Address->getType()->getPointerAddressSpace()
             ? Address
             : nullptr;
}

/// An address is computed beside its primal's, which is well ahead of the reverse sweep.
static void prefetch(Instruction &Address) {
  IRBuilder<> B(&*after(Address));
  auto *Ty = FunctionType::get(B.getVoidTy(), B.getPtrTy(), false);
  B.CreateCall(InlineAsm::get(Ty, "prefetch.global.L2 [$0];", "l", true), &Address)
      ->setOnlyAccessesInaccessibleMemory();
}

/// A seed is wanted at once, so the first in each basic block is waited for by a load.
static void warmTakes(Function &F, const Uniformity &Threads) {
  for (BasicBlock &BB : F) {
    bool Waited = false;
    for (Instruction &I : make_filter_range(BB, isGlobalTake))
      if (Instruction *Address = coldAddress(I, Threads)) {
        if (I.getOperand(1) == Constant::getNullValue(I.getType()) && !std::exchange(Waited, true))
          I.setMetadata(Peeks, MDNode::get(I.getContext(), {}));
        else
          prefetch(*Address);
      }
  }
}

/// Whether the only take of \p Kernel is made for it alone, at an address that no two threads have.
static bool takesOwn(const Function &Kernel, ArrayRef<Instruction *> Takes) {
  return Takes.size() == 1 &&
         all_of(Takes[0]->getFunction()->users(),
                [&](const User *U) {
                  return isa<CallInst>(U) && cast<CallInst>(U)->getFunction() == &Kernel;
                }) &&
         OwnElement::of(*Guarded(Takes[0]->getOperand(0)).Address, Kernel.getDataLayout());
}

void prefetchShadows(Module &M, const Uniformity &Threads) {
  auto IsHot = [&](const Instruction &I) {
    return isAddition(I) && Threads.isSameInAllBlocks(*Guarded(I.getOperand(0)).Address) &&
           !isInBlock(*I.getOperand(0));
  };
  SetVector<Function *> NearHot;
  for (Function &Kernel : make_filter_range(M, isKernel)) {
    if (findReachable(Kernel, IsHot).empty())
      continue;
    const SmallVector<Instruction *> Takes = findReachable(Kernel, isGlobalTake);
    for (Instruction *Take : Takes)
      NearHot.insert(Take->getFunction());
    if (takesOwn(Kernel, Takes))
      Takes[0]->setMetadata(Own, MDNode::get(M.getContext(), {}));
  }
  for (Function *F : NearHot)
    warmTakes(*F, Threads);
  for (Function &F : M)
    for (Instruction &I : make_filter_range(instructions(F), isAddition))
      if (Instruction *Address = spreadOf(I) == Spread::Strided ? coldAddress(I, Threads) : nullptr)
        prefetch(*Address);
}

Value *lowerTake(IRBuilderBase &B, Instruction &Take) {
  if (!Take.hasMetadata(Peeks))
    return callTyped(B, "take", Take.getType(), {Take.getOperand(0), Take.getOperand(1)}, true);
  return callTyped(B, "peek_and_take", Take.getType(),
                   {Take.getOperand(0), B.getInt32(Take.hasMetadata(Own))}, true);
}

} // namespace adpass
