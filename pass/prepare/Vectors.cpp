#include "prepare/Vectors.h"

#include "support/Operations.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace adpass {

/// Splits the scale of a vector of directions, which LLVM's scalariser doesn't know how to.
static void splitScale(CallInst &Scale) {
  if (!isScale(Scale) || !Scale.getType()->isVectorTy())
    return;
  IRBuilder<> B(&Scale);
  Value *Result = PoisonValue::get(Scale.getType());
  for (unsigned I = 0; I < cast<FixedVectorType>(Scale.getType())->getNumElements(); ++I)
    Result = B.CreateInsertElement(
        Result, createScaleLike(B, Scale, B.CreateExtractElement(Scale.getOperand(0), I)), I);
  Scale.replaceAllUsesWith(Result);
  Scale.eraseFromParent();
}

/// Vector code often moves numbers as pairs of narrower lanes, which must not be split up.
static void widenLanes(ShuffleVectorInst &Shuffle) {
  SmallVector<Value *> Views;
  copy_if(Shuffle.users(), std::back_inserter(Views), IsaPred<BitCastInst>);
  for (Value *V : Shuffle.operand_values())
    Views.push_back(isa<BitCastInst>(V) ? cast<BitCastInst>(V)->getOperand(0) : V);
  for (const Value *V : Views) {
    const unsigned Scale = V->getType()->getScalarSizeInBits() /
                           std::max(Shuffle.getType()->getScalarSizeInBits(), 1U);
    SmallVector<int> Mask;
    if (Scale < 2 || !V->getType()->isVectorTy() ||
        !widenShuffleMaskElts(Scale, Shuffle.getShuffleMask(), Mask))
      continue;
    const unsigned Lanes =
        cast<FixedVectorType>(Shuffle.getOperand(0)->getType())->getNumElements();
    if (Lanes % Scale)
      continue;
    IRBuilder<> B(&Shuffle);
    Type *Ty = FixedVectorType::get(V->getType()->getScalarType(), Lanes / Scale);
    Value *First = B.CreateBitCast(Shuffle.getOperand(0), Ty);
    Value *Wide = B.CreateShuffleVector(First, B.CreateBitCast(Shuffle.getOperand(1), Ty), Mask);
    Shuffle.replaceAllUsesWith(B.CreateBitCast(Wide, Shuffle.getType()));
    Shuffle.eraseFromParent();
    return;
  }
}

/// Two casts in a row would be split up by the lanes between them.
static void skipCast(BitCastInst &Cast) {
  while (auto *Inner = dyn_cast<BitCastInst>(Cast.getOperand(0)))
    Cast.setOperand(0, Inner->getOperand(0));
  if (Cast.getSrcTy() == Cast.getDestTy()) {
    Cast.replaceAllUsesWith(Cast.getOperand(0));
    Cast.eraseFromParent();
  }
}

/// LLVM's scalariser would take a vector apart right after its invoke, at the end of the block.
static void hideResult(InvokeInst &Invoke) {
  if (!Invoke.getType()->isVectorTy())
    return;
  IRBuilder<> B(
      SplitBlockPredecessors(Invoke.getNormalDest(), Invoke.getParent(), "")->getTerminator());
  Instruction *Hidden = createPure(B, "hidden", Invoke.getType(), &Invoke);
  Invoke.replaceUsesWithIf(Hidden, [&](const Use &U) { return U.getUser() != Hidden; });
}

/// A load may have narrower lanes than the numbers in it. A cast from one integer isn't split up.
static void castWhole(BitCastInst &Cast) {
  Type *From = Cast.getSrcTy();
  if (isa<LoadInst>(Cast.getOperand(0)) && From->isVectorTy() &&
      From->getScalarSizeInBits() < Cast.getDestTy()->getScalarSizeInBits() &&
      Cast.getDestTy()->isVectorTy()) {
    IRBuilder<> B(&Cast);
    Cast.setOperand(
        0, B.CreateBitCast(Cast.getOperand(0), B.getIntNTy(From->getPrimitiveSizeInBits())));
  }
}

template <class Kind> static void forEach(Function &F, void (*Visit)(Kind &)) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Each = dyn_cast<Kind>(&I))
      Visit(*Each);
}

void prepareToSplitVectors(Function &F) {
  forEach(F, splitScale);
  forEach(F, skipCast);
  forEach(F, widenLanes);
  forEach(F, skipCast);
  forEach(F, castWhole);
  forEach(F, hideResult);
}

void foldCasts(Function &F) {
  for (Instruction &I : instructions(F))
    for (Use &U : I.operands())
      if (auto *Cast = dyn_cast<ConstantExpr>(U); Cast && !Cast->getType()->isPointerTy())
        U.set(ConstantFoldConstant(Cast, F.getDataLayout()));
}

} // namespace adpass
