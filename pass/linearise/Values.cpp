// The rules for instructions that compute or move SSA values.

#include "linearise/Lineariser.h"
#include "rules/Masks.h"
#include "support/Operations.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

namespace adpass {

using namespace PatternMatch;

/// The longest chain of masks that is taken as one.
static constexpr unsigned MaxMasks = 4;

static constexpr StringLiteral ComputedFromBits =
    "this number is made from the bits of an active one, or from memory that holds integers and "
    "active numbers in turn, so it has no derivative; use floating-point operations such as fabs "
    "or ldexp, and separate variables";

/// The derivative that the bytes of \p From at \p Slot bring to \p At.
Value *Lineariser::carried(Instruction &At, Value *From, Leaf Slot) {
  Value *Known = derivative(From, Slot);
  if (Slot.Ty->isPointerTy()) {
    const bool HasShadow = any_of(Active.Pointers.targets(From, Slot.Offset), [&](const Place &P) {
      return Active.is(*P.Obj, Activity::Shadowed);
    });
    return Known || !HasShadow ? Known
                               : lost(At, Slot,
                                      "this pointer to active memory is made from an "
                                      "integer whose origin is unclear; keep it a pointer");
  }
  const bool Recut = !Known && any_of(Active.slotsOf(*From), [&](const Leaf &Other) {
    return Other.Offset < Slot.Offset + sizeOf(Slot.Ty, DL) &&
           Slot.Offset < Other.Offset + sizeOf(Other.Ty, DL) &&
           (Other.Offset != Slot.Offset || Other.Ty != Slot.Ty);
  });
  return Recut || Active.is(*From, Activity::Scrambled) ? lost(At, Slot, ComputedFromBits) : Known;
}

Value *Lineariser::scale(Value *Tangent, Term Partial) {
  Type *Ty = Tangent->getType();
  Value *Condition, *Inner;
  if (Value *Raw = Partial.value()) {
    const bool Then = match(Raw, m_Select(m_Value(Condition), m_Value(Inner), m_PosZeroFP()));
    if (Then || match(Raw, m_Select(m_Value(Condition), m_PosZeroFP(), m_Value(Inner)))) {
      const Term Chosen(B, Inner);
      Value *Kept = scale(Tangent, Partial.absorbs() ? Chosen.absorbing() : Chosen);
      Value *Zero = ConstantFP::getZero(Ty);
      return Kept ? step(B.CreateSelect(Condition, Then ? Kept : Zero, Then ? Zero : Kept),
                         Step::Select)
                  : nullptr;
    }
  }
  Value *Factor = Partial.as(Ty);
  if (match(Factor, m_AnyZeroFP()))
    return nullptr;
  if (match(Factor, m_FPOne()))
    return Tangent;
  if (match(Factor, m_SpecificFP(-1)))
    return step(B.CreateFNeg(Tangent), Step::Negate);
  return step(createPure(B, Partial.absorbs() ? "product" : "scale", Ty, {Tangent, Factor}),
              Step::Scale);
}

void Lineariser::applyMathRule(Instruction &I, const MathRule &Rule) {
  if (Rule.isStep() || !Active.is(I, Activity::Active))
    return;
  Value *Result = I.getType()->isStructTy() ? B.CreateExtractValue(&I, 0) : &I;
  Type *Ty = Result->getType();
  // A partial may be infinite where the result isn't, so it doesn't inherit promises about that.
  FastMathFlags Flags = isa<FPMathOperator>(I) ? I.getFastMathFlags() : FastMathFlags();
  Flags.setNoInfs(false);
  Flags.setNoNaNs(false);
  B.setFastMathFlags(Flags);
  const Partials Slopes = Rule.apply(B, I, Result);
  B.clearFastMathFlags();

  Value *Sum = nullptr;
  for (auto [Slope, Operand] : zip(Slopes, I.operand_values())) {
    Value *Tangent = derivative(Operand, {0, Operand->getType()});
    if (!Tangent || !Operand->getType()->isFloatingPointTy())
      continue;
    if (Tangent->getType() != Ty)
      Tangent = step(B.CreateFPCast(Tangent, Ty), Step::Cast);
    if (Value *Term = scale(Tangent, Slope))
      Sum = Sum ? step(createSum(B, Sum, Term), Step::Add) : Term;
  }
  define(I, {0, Ty}, Sum);
}

void Lineariser::applyMoves(Instruction &I, ArrayRef<Move> Moves) {
  for (const Leaf &Slot : Active.slotsOf(I))
    for (const Move &M : Moves) {
      const uint64_t End = Slot.Offset + sizeOf(Slot.Ty, DL);
      if (Slot.Offset >= M.ToOffset && End <= M.ToOffset + M.Size)
        define(I, Slot, carried(I, M.From, {Slot.Offset - M.ToOffset + M.FromOffset, Slot.Ty}));
      else if (Slot.Offset < M.ToOffset + M.Size && M.ToOffset < End &&
               (Active.is(*M.From, Activity::Scrambled) || Active.is(*M.From, Activity::Active)))
        define(I, Slot, lost(I, Slot, ComputedFromBits));
    }
}

/// The tangent that the float at \p Slot of \p Result has by way of \p V, where \p Passes. A chain
/// of masks is taken as one, since the numbers on the way may be out of range.
Value *Lineariser::throughMasks(Instruction &Result, Value *V, Leaf Slot, Value *Passes,
                                unsigned Depth) {
  Value *Bits = V;
  while (isa<BitCastInst>(Bits))
    Bits = cast<BitCastInst>(Bits)->getOperand(0);
  auto *I = dyn_cast<Instruction>(Bits);
  const auto Operands = I && Depth ? maskedOperands(*I, Slot) : SmallVector<Use *, 2>();
  if (Operands.empty() && V == &Result)
    return lost(Result, Slot, ComputedFromBits);
  if (Operands.empty()) {
    Value *Tangent = carried(Result, V, Slot);
    return Tangent
               ? scale(Tangent, choose(Term(B, Passes), Term(B, maskSlope(B, V, &Result, Slot)), 0))
               : nullptr;
  }
  Value *Sum = nullptr;
  for (const Use *U : Operands) {
    Value *Here = B.CreateAnd(passesMask(B, *U, Slot), Passes);
    if (Value *Term = throughMasks(Result, *U, Slot, Here, Depth - 1))
      Sum = Sum ? step(createSum(B, Sum, Term), Step::Add) : Term;
  }
  return Sum;
}

/// Integer arithmetic on an address moves the shadow as far as it moves the primal, which holds
/// even for a mask, though the two may be aligned differently.
void Lineariser::adjustAddress(Instruction &I) {
  const Leaf Slot{0, I.getType()->isPointerTy() ? I.getType() : B.getPtrTy()};
  Value *From = I.getOperand(0), *Other = I.getOperand(1);
  if (I.isCommutative() && !derivative(From, Slot))
    std::swap(From, Other);
  if (!derivative(From, Slot) || (isa<BinaryOperator>(I) && Active.is(*Other, Activity::Shadowed)))
    return;
  auto Bits = [&](Value *V) { return B.CreateBitOrPointerCast(V, B.getInt64Ty()); };
  Value *New = Bits(&I), *Old = Bits(From);
  Value *Moved = B.CreatePtrAdd(derivative(From, Slot), B.CreateSub(New, Old));
  define(I, Slot, findLibraryCall(I) ? B.CreateSelect(B.CreateIsNull(&I), &I, Moved) : Moved);
}

void Lineariser::visitInstruction(Instruction &I) {
  if (const MathRule *Rule = findMathRule(I))
    return applyMathRule(I, *Rule);
  if (isa<IntToPtrInst>(I) && Active.is(I, Activity::Obscured) && !Active.is(I, Activity::Shadowed))
    return Diags.error(
        I,
        "this pointer is computed from integers, and may lead to active memory; keep it a pointer");
  if (const auto Moves = movesOf(I))
    return applyMoves(I, *Moves);
  if (!Active.Pointers.transfers(I).empty())
    for (const Leaf &Slot : Active.slotsOf(I))
      if (Slot.Ty->isFloatingPointTy())
        define(I, Slot, throughMasks(I, &I, Slot, B.getTrue(), MaxMasks));
  if (adjustsAddress(I))
    return adjustAddress(I);
  if (I.getType()->isIntOrIntVectorTy())
    return;
  if (isa<SIToFPInst, UIToFPInst>(I))
    return loseAll(I, ComputedFromBits);
  loseAll(I, Twine("the operation '") + I.getOpcodeName() + "' has no derivative for these types");
}

void Lineariser::visitPHINode(PHINode &Phi) {
  B.SetInsertPoint(&Phi);
  for (const Leaf &Slot : Active.slotsOf(Phi)) {
    Value *Merged = B.CreatePHI(Slot.Ty, Phi.getNumIncomingValues());
    define(Phi, Slot, Slot.Ty->isPointerTy() ? Merged : step(Merged, Step::Phi));
  }
}

void Lineariser::completePhi(PHINode &Phi) {
  for (const Leaf &Slot : Active.slotsOf(Phi)) {
    auto *Merged = cast<PHINode>(derivative(&Phi, Slot));
    for (auto [From, Block] : zip(Phi.incoming_values(), Phi.blocks())) {
      B.SetInsertPoint(Block->getTerminator());
      Merged->addIncoming(Merged->getBasicBlockIndex(Block) >= 0
                              ? Merged->getIncomingValueForBlock(Block)
                              : materialise(carried(Phi, From, Slot), From, Slot),
                          Block);
    }
  }
}

void Lineariser::visitSelectInst(SelectInst &Select) {
  for (const Leaf &Slot : Active.slotsOf(Select)) {
    auto Arm = [&](Value *V) { return materialise(carried(Select, V, Slot), V, Slot); };
    Value *Then = Arm(Select.getTrueValue()), *Else = Arm(Select.getFalseValue());
    if (Then != Else || Slot.Ty->isPointerTy() || !isa<Constant>(Then)) {
      Value *Chosen = B.CreateSelect(Select.getCondition(), Then, Else);
      define(Select, Slot, Slot.Ty->isPointerTy() ? Chosen : step(Chosen, Step::Select));
    }
  }
}

/// Whether \p V is the difference of pointers into two allocations, which their shadows don't
/// share.
static bool spansObjects(Value *V, const PointsTo &Pointers) {
  Value *To, *From;
  if (!match(V, m_Sub(m_PtrToInt(m_Value(To)), m_PtrToInt(m_Value(From)))))
    return false;
  const Places Ends = Pointers.targets(To), Starts = Pointers.targets(From);
  return !Ends.empty() && !Starts.empty() && all_of(Ends, [&](const Place &End) {
    return End.Obj->isLocal() && !End.Obj->Escapes &&
           none_of(Starts, [&](const Place &Start) { return Start.Obj == End.Obj; });
  });
}

void Lineariser::visitGetElementPtrInst(GetElementPtrInst &GEP) {
  if (!GEP.getType()->isPointerTy())
    return visitInstruction(GEP);
  if (Value *Base = shadowOf(GEP.getPointerOperand())) {
    if (any_of(GEP.indices(), [&](Value *V) { return spansObjects(V, Active.Pointers); }))
      Diags.error(GEP, "this moves a pointer to active memory by the distance between two "
                       "allocations; add its offset in the old one to the new one");
    Instruction *Shadow = B.Insert(GEP.clone());
    Shadow->setOperand(0, Base);
    define(GEP, {0, GEP.getType()}, Shadow);
  }
}

} // namespace adpass
