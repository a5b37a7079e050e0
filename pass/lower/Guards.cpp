// A zero derivative times an infinite partial must be zero, so a product is guarded. In scalar code
// the guards cost more than the products. A block with many therefore tests its partials once, and
// goes on in a copy without guards if they are all finite.

#include "lower/Lower.h"
#include "support/Operations.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace adpass {

/// In a recurrence each guard adds to the latency, so fewer are worth a test.
static constexpr size_t FewestShared = 6, FewestInRecurrence = 2;
/// In a larger function, the copies would cost too much time to compile.
static constexpr unsigned LargestFunction = 1500;

static bool isFinite(const Value *V, const Instruction &At) {
  return computeKnownFPClass(V, At.getDataLayout()).isKnownNever(fcInf | fcNan);
}

static Value *partialOf(IRBuilderBase &B, Instruction &Scale) {
  const auto *Directions = dyn_cast<FixedVectorType>(Scale.getType());
  return Directions ? B.CreateVectorSplat(Directions->getNumElements(), Scale.getOperand(1))
                    : Scale.getOperand(1);
}

void dropGuard(Instruction &Scale) {
  IRBuilder<> B(&Scale);
  Scale.replaceAllUsesWith(
      createBinary(B, Instruction::FMul, Scale.getOperand(0), partialOf(B, Scale), productFlags()));
  Scale.eraseFromParent();
}

Value *lowerScale(CallInst &Call) {
  IRBuilder<> B(&Call);
  Value *Tangent = Call.getArgOperand(0), *Partial = partialOf(B, Call);
  const bool Directions = Call.getType()->isVectorTy();
  Value *Product = createBinary(B, Instruction::FMul, Tangent, Partial, productFlags());
  Value *Zero = ConstantFP::getZero(Call.getType());
  auto Guard = [&](Value *Factor, Value *Other) {
    if (isFinite(Other, Call))
      return;
    // x86 makes branches of selects that share a comparison, so each compares with its own zero.
    const bool Separate = !Directions && tripleOf(*Call.getModule()).isX86();
    Value *Own = Separate ? B.CreateCopySign(Zero, Other) : Zero;
    Product = B.CreateSelect(B.CreateFCmpOEQ(Factor, Own), Zero, Product);
  };
  Guard(Tangent, Partial);
  if (isOperation(Call, "product"))
    Guard(Partial, Tangent);
  return Product;
}

/// Adds the values that must be finite if \p V is.
static void addImplied(Value *V, SmallPtrSetImpl<Value *> &Implied) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return;
  const auto *Fused = dyn_cast<IntrinsicInst>(I);
  const unsigned Operands =
      Fused ? 3 * (Fused->getIntrinsicID() == Intrinsic::fmuladd)
      : I->getOpcode() == Instruction::FNeg || I->getOpcode() == Instruction::FDiv
          ? 1
          : 2 * is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul},
                             I->getOpcode());
  for (unsigned N = 0; N < Operands; ++N)
    if (Implied.insert(I->getOperand(N)).second)
      addImplied(I->getOperand(N), Implied);
}

/// A sum is only finite if its terms are.
static Value *testPartials(IRBuilderBase &B, ArrayRef<Instruction *> Scales) {
  SmallPtrSet<Value *, 32> Implied;
  for (Instruction *Scale : Scales)
    addImplied(Scale->getOperand(1), Implied);
  SmallVector<Value *> Terms;
  for (Instruction *Scale : Scales)
    if (Value *Partial = Scale->getOperand(1); Implied.insert(Partial).second)
      Terms.push_back(B.CreateFPCast(Partial, Scales.front()->getOperand(1)->getType()));
  for (size_t Next = 0; Next + 1 < Terms.size(); Next += 2)
    Terms.push_back(B.CreateFAdd(Terms[Next], Terms[Next + 1]));
  Value *Zero = B.CreateFSub(Terms.back(), Terms.back());
  return B.CreateFreeze(B.CreateFCmpORD(Zero, Zero));
}

static void shareGuardsIn(BasicBlock &BB, size_t Fewest) {
  SmallVector<Instruction *> Scales;
  for (Instruction &I : BB)
    if (isOperation(I, "scale") && !isFinite(I.getOperand(1), I))
      if (const auto *Partial = dyn_cast<Instruction>(I.getOperand(1));
          Scales.empty() || !Partial || Partial->getParent() != &BB ||
          Partial->comesBefore(Scales.front()))
        Scales.push_back(&I);
  if (Scales.size() < Fewest ||
      any_of(make_range(Scales.front()->getIterator(), BB.end()), IsaPred<AllocaInst>))
    return;
  BasicBlock *Fast = BB.splitBasicBlock(Scales.front(), "finite");
  BasicBlock *Rest = Fast->splitBasicBlock(after(*Scales.back()));
  ValueToValueMapTy Map;
  BasicBlock *Guarded = CloneBasicBlock(Fast, Map, ".guarded", BB.getParent());
  remapInstructionsInBlocks(Guarded, Map);
  IRBuilder<> B(BB.getTerminator());
  B.CreateCondBr(testPartials(B, Scales), Fast, Guarded,
                 MDBuilder(BB.getContext()).createLikelyBranchWeights());
  BB.back().eraseFromParent();

  B.SetInsertPoint(Rest->begin());
  for (Instruction &I : *Fast)
    if (I.isUsedOutsideOfBlock(Fast)) {
      PHINode *Either = B.CreatePHI(I.getType(), 2);
      I.replaceUsesOutsideBlock(Either, Fast);
      Either->addIncoming(&I, Fast);
      Either->addIncoming(Map[&I], Guarded);
    }
  for (Instruction *Scale : Scales)
    dropGuard(*Scale);
}

/// Whether a derivative goes round \p L and is scaled on the way, so that it can't be vectorised.
static bool isRecurrence(const Loop &L) {
  auto IsScaled = [](const Value &V) {
    return any_of(V.uses(),
                  [](const Use &U) { return isScale(*U.getUser()) && !U.getOperandNo(); });
  };
  return any_of(L.getHeader()->phis(), [&](const PHINode &Phi) {
    return IsScaled(Phi) || any_of(Phi.users(), [&](const User *Sum) {
             return isa<BinaryOperator>(Sum) && L.contains(cast<Instruction>(Sum)) &&
                    IsScaled(*Sum);
           });
  });
}

void shareGuards(Function &F) {
  if (F.hasOptSize() || F.getInstructionCount() > LargestFunction)
    return;
  const DominatorTree DT(F);
  const LoopInfo LI(DT);
  // In a vector, a guard is only a mask, and a branch would be in the way.
  SmallVector<std::pair<BasicBlock *, size_t>> Blocks;
  for (BasicBlock &BB : F)
    if (const Loop *L = LI.getLoopFor(&BB); !L || !L->isInnermost())
      Blocks.emplace_back(&BB, FewestShared);
    else if (isRecurrence(*L))
      Blocks.emplace_back(&BB, FewestInRecurrence);
  for (auto [BB, Fewest] : Blocks)
    shareGuardsIn(*BB, Fewest);
}

} // namespace adpass
