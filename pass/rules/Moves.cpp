#include "rules/Moves.h"

#include "rules/Library.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

namespace adpass {

using Moves = SmallVector<Move, 2>;

static uint64_t memberOffset(Type *Ty, ArrayRef<unsigned> Path, const DataLayout &DL) {
  SmallVector<Value *> Indices;
  IntegerType *I32 = Type::getInt32Ty(Ty->getContext());
  Indices.push_back(ConstantInt::get(I32, 0));
  for (const unsigned Index : Path)
    Indices.push_back(ConstantInt::get(I32, Index));
  return DL.getIndexedOffsetInType(Ty, Indices);
}

/// A mask or a merge moves each byte for which the other operand is all \p Neutral.
static std::optional<Moves> bitwiseMoves(Instruction &I, uint8_t Neutral) {
  const DataLayout &DL = I.getDataLayout();
  const KnownBits Known[] = {computeKnownBits(I.getOperand(0), DL),
                             computeKnownBits(I.getOperand(1), DL)};
  Moves Out;
  for (unsigned Byte = 0; Byte < I.getType()->getIntegerBitWidth() / 8; ++Byte) {
    auto Is = [&](unsigned Operand, uint8_t Value) {
      const KnownBits Part = Known[Operand].extractBits(8, 8 * Byte);
      return Part.isConstant() && Part.getConstant() == Value;
    };
    if (!Neutral ? Is(0, 0) && Is(1, 0) : Is(0, 0) || Is(1, 0))
      continue;
    if (!Is(0, Neutral) && !Is(1, Neutral))
      return std::nullopt;
    Value *From = I.getOperand(Is(1, Neutral) ? 0 : 1);
    if (!Out.empty() && Out.back().From == From && Out.back().ToOffset + Out.back().Size == Byte)
      ++Out.back().Size;
    else
      Out.push_back({From, Byte, Byte, 1});
  }
  return Out;
}

std::optional<Moves> movesOf(Instruction &I) {
  using namespace PatternMatch;
  auto HasBytes = [](Type *Ty) { return Ty->isSized() && Ty->getScalarSizeInBits() % 8 == 0; };
  if (!HasBytes(I.getType()) || !I.getNumOperands())
    return std::nullopt;
  const DataLayout &DL = I.getDataLayout();
  const uint64_t Size = sizeOf(I.getType(), DL);
  Value *First = I.getOperand(0);
  auto Whole = [&](Value *V) { return Move{V, 0, 0, std::min(Size, sizeOf(V->getType(), DL))}; };
  auto Insert = [&](uint64_t At) {
    const uint64_t End = At + sizeOf(I.getOperand(1)->getType(), DL);
    return Moves{
        {First, 0, 0, At}, {I.getOperand(1), 0, At, End - At}, {First, End, End, Size - End}};
  };
  uint64_t N;
  switch (I.getOpcode()) {
  case Instruction::PHI:
    return map_to_vector<2>(I.operand_values(), Whole);
  case Instruction::Select:
    return Moves{Whole(I.getOperand(1)), Whole(I.getOperand(2))};
  case Instruction::BitCast:
  case Instruction::AddrSpaceCast:
  case Instruction::PtrToInt:
  case Instruction::IntToPtr:
  case Instruction::Freeze:
  case Instruction::Trunc:
  case Instruction::ZExt:
  case Instruction::SExt:
    return HasBytes(First->getType()) ? Moves{Whole(First)} : Moves{};
  case Instruction::ExtractValue:
    N = memberOffset(First->getType(), cast<ExtractValueInst>(I).getIndices(), DL);
    return Moves{{First, N, 0, Size}};
  case Instruction::InsertValue:
    return Insert(memberOffset(I.getType(), cast<InsertValueInst>(I).getIndices(), DL));
  case Instruction::ExtractElement:
    if (match(I.getOperand(1), m_ConstantInt(N)))
      return Moves{{First, N * Size, 0, Size}};
    break;
  case Instruction::InsertElement:
    if (match(I.getOperand(2), m_ConstantInt(N)))
      return Insert(N * sizeOf(I.getOperand(1)->getType(), DL));
    break;
  case Instruction::Shl:
  case Instruction::LShr:
  case Instruction::AShr:
    if (!match(I.getOperand(1), m_ConstantInt(N)) || N % 8 || (N /= 8) >= Size)
      break;
    return Moves{I.getOpcode() == Instruction::Shl ? Move{First, 0, N, Size - N}
                                                   : Move{First, N, 0, Size - N}};
  case Instruction::And:
  case Instruction::Or:
    if (I.getType()->isIntegerTy())
      return bitwiseMoves(I, I.getOpcode() == Instruction::And ? 0xff : 0);
    break;
  default:
    if (const LibraryCall *Known = findLibraryCall(I);
        Known && is_contained({Role::Identity, Role::Shuffle, Role::Broadcast}, Known->Does))
      return Moves{Whole(First)};
  }
  return std::nullopt;
}

} // namespace adpass
