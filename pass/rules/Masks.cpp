#include "rules/Masks.h"

#include "rules/Moves.h"
#include "llvm/IR/PatternMatch.h"

namespace adpass {

using namespace PatternMatch;

namespace {
/// What the bits of a fraction may be, from the least to the most.
enum class Fraction { Zeros, ZerosOrOnes, ZerosOrAny, Any };
} // namespace

static unsigned widthOf(Leaf Lane) { return Lane.Ty->getScalarSizeInBits(); }
static unsigned fractionBits(Leaf Lane) { return Lane.Ty->getFPMantissaWidth() - 1; }

static Fraction fractionOf(Value *V, Leaf Lane, unsigned Depth = 6) {
  const APInt *Integer;
  const APFloat *Number;
  if (const bool IsFloat = match(V, m_APFloat(Number)); IsFloat || match(V, m_APInt(Integer))) {
    const APInt Bits = (IsFloat ? Number->bitcastToAPInt() : *Integer)
                           .lshr(8 * Lane.Offset)
                           .zextOrTrunc(fractionBits(Lane));
    return Bits.isZero()      ? Fraction::Zeros
           : Bits.isAllOnes() ? Fraction::ZerosOrOnes
                              : Fraction::Any;
  }
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !Depth--)
    return Fraction::Any;
  Value *Bit;
  uint64_t Shift;
  if ((match(I, m_CombineOr(m_SExt(m_Value(Bit)), m_Neg(m_ZExt(m_Value(Bit))))) &&
       Bit->getType()->isIntegerTy(1)) ||
      match(I, m_AShr(m_Value(), m_SpecificInt(I->getType()->getScalarSizeInBits() - 1))))
    return Fraction::ZerosOrOnes;
  if (match(I, m_Shl(m_Value(), m_ConstantInt(Shift))) &&
      Shift >= 8 * Lane.Offset + fractionBits(Lane))
    return Fraction::Zeros;
  if (I->isBitwiseLogicOp()) {
    const auto [Least, Most] = std::minmax(
        {fractionOf(I->getOperand(0), Lane, Depth), fractionOf(I->getOperand(1), Lane, Depth)});
    if (I->getOpcode() != Instruction::And)
      return Least == Fraction::Zeros || Most == Fraction::ZerosOrOnes ? Most : Fraction::Any;
    return Least == Fraction::ZerosOrOnes ? std::min(Most, Fraction::ZerosOrAny) : Least;
  }
  const auto Moves = isa<SExtInst, AShrOperator>(I) ? std::nullopt : movesOf(*I);
  if (!Moves || Moves->empty())
    return Fraction::Any;
  Fraction Most = Fraction::Zeros;
  const uint64_t End = Lane.Offset + widthOf(Lane) / 8;
  for (const Move &M : *Moves)
    if (M.ToOffset <= Lane.Offset && End <= M.ToOffset + M.Size)
      Most = std::max(
          Most, fractionOf(M.From, {Lane.Offset - M.ToOffset + M.FromOffset, Lane.Ty}, Depth));
    else if (M.ToOffset < End && Lane.Offset < M.ToOffset + M.Size)
      return Fraction::Any;
  return Most;
}

/// Whether \p Holds for each lane, when \p I is taken for floats or else when it is for a double.
static bool inAllLanes(const Instruction &I, function_ref<bool(Leaf)> Holds) {
  Type *Float = Type::getFloatTy(I.getContext());
  if (!I.getType()->isIntegerTy(64))
    return I.getType()->isIntegerTy(32) && Holds({0, Float});
  return Holds({0, Type::getDoubleTy(I.getContext())}) || (Holds({0, Float}) && Holds({4, Float}));
}

bool dropsFractions(const Instruction &I) {
  uint64_t Shift;
  return inAllLanes(I, [&](Leaf Lane) {
    if (match(&I, m_Shr(m_Value(), m_ConstantInt(Shift))))
      return Shift >= 8 * Lane.Offset + fractionBits(Lane);
    return I.getOpcode() == Instruction::And &&
           any_of(I.operands(), [&](Value *V) { return fractionOf(V, Lane) == Fraction::Zeros; });
  });
}

static Value *otherOperand(const Use &U) { return U.getUser()->getOperand(1 - U.getOperandNo()); }

static bool isMasked(const Use &U, Leaf Lane) {
  const Fraction Other = fractionOf(otherOperand(U), Lane);
  switch (cast<Instruction>(U.getUser())->getOpcode()) {
  case Instruction::And:
    return Other <= Fraction::ZerosOrOnes;
  case Instruction::Or:
    return Other <= Fraction::ZerosOrOnes ||
           (Other == Fraction::ZerosOrAny && fractionOf(U, Lane) <= Fraction::ZerosOrAny);
  case Instruction::Sub:
    return Other == Fraction::Zeros && U.getOperandNo() == 0;
  default:
    return Other == Fraction::Zeros;
  }
}

SmallVector<Use *, 2> maskedOperands(Instruction &I, std::optional<Leaf> Lane) {
  SmallVector<Use *, 2> Found;
  if ((!I.isBitwiseLogicOp() && !isa<AddOperator, SubOperator>(I)) ||
      (Lane && !Lane->Ty->isFloatTy() && !Lane->Ty->isDoubleTy()) || dropsFractions(I))
    return Found;
  for (Use &U : I.operands())
    if (Lane ? isMasked(U, *Lane) : inAllLanes(I, [&](Leaf L) { return isMasked(U, L); }))
      Found.push_back(&U);
  return Found;
}

/// \p Count bits of the float at \p Lane of \p V, from bit \p First up.
static Value *field(IRBuilderBase &B, Value *V, Leaf Lane, unsigned First, unsigned Count) {
  Value *Bits = B.CreateBitCast(V, B.getIntNTy(V->getType()->getPrimitiveSizeInBits()));
  return B.CreateTrunc(B.CreateLShr(Bits, 8 * Lane.Offset + First), B.getIntNTy(Count));
}

Value *passesMask(IRBuilderBase &B, const Use &Operand, Leaf Lane) {
  Value *Other = field(B, otherOperand(Operand), Lane, 0, widthOf(Lane) - 1);
  const unsigned Opcode = cast<Instruction>(Operand.getUser())->getOpcode();
  // A mask is told by its fraction. A number that is masked out is zero throughout.
  if (fractionOf(otherOperand(Operand), Lane) <= Fraction::ZerosOrOnes)
    Other = B.CreateTrunc(Other, B.getInt1Ty());
  return Opcode == Instruction::And ? B.CreateIsNotNull(Other) : B.CreateIsNull(Other);
}

Value *maskSlope(IRBuilderBase &B, Value *From, Value *To, Leaf Lane) {
  const unsigned Sign = widthOf(Lane) - 1, First = fractionBits(Lane);
  auto Exponent = [&](Value *V) {
    Value *Biased = B.CreateZExt(field(B, V, Lane, First, Sign - First), B.getInt32Ty());
    return B.CreateBinaryIntrinsic(Intrinsic::umax, Biased, B.getInt32(1));
  };
  Value *Old = Exponent(From), *Shift = B.CreateSub(Exponent(To), Old);
  Value *Negative = field(B, From, Lane, Sign, 1);
  Value *Flips = B.CreateXor(Negative, field(B, To, Lane, Sign, 1));
  return B.CreateLdexp(
      B.CreateSelect(Flips, ConstantFP::get(Lane.Ty, -1), ConstantFP::get(Lane.Ty, 1)), Shift);
}

} // namespace adpass
