// The statements that only set their first operand.

#include "ptx/Translator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

namespace adpass::ptx {

Value *emitWideProduct(IRBuilderBase &B, Value *X, Value *Y, bool IsSigned) {
  Type *Wide = X->getType()->getExtendedType();
  return B.CreateMul(B.CreateIntCast(X, Wide, IsSigned), B.CreateIntCast(Y, Wide, IsSigned));
}

Value *emitHighHalf(IRBuilderBase &B, Value *Wide) {
  const unsigned Half = Wide->getType()->getIntegerBitWidth() / 2;
  return B.CreateTrunc(B.CreateLShr(Wide, Half), B.getIntNTy(Half));
}

/// Adds or subtracts in twice the width, where the carry or borrow is the next bit up.
Value *Translator::addWithCarry(const Statement &S, Value *X, Value *Y) {
  const auto Code = S.Op.Name.starts_with("sub") ? Instruction::Sub : Instruction::Add;
  const bool Takes = S.Op.Name.ends_with("c"), Gives = S.Op.has("cc");
  if (!Takes && !Gives)
    return B.CreateBinOp(Code, X, Y);
  if (For.IsGpu)
    return nullptr;
  Type *Wide = X->getType()->getExtendedType();
  Value *Sum = B.CreateBinOp(Code, B.CreateZExt(X, Wide), B.CreateZExt(Y, Wide));
  if (Takes)
    Sum = B.CreateBinOp(Code, Sum, B.CreateZExt(read(CarryFlag, B.getInt1Ty()), Wide));
  if (Gives)
    write(CarryFlag, B.CreateIsNotNull(emitHighHalf(B, Sum)));
  return B.CreateTrunc(Sum, X->getType());
}

/// Shifts in twice the width, where a shift by the whole width is defined.
Value *Translator::shift(const Statement &S, ArrayRef<Value *> In) {
  Type *Ty = In[0]->getType(), *Wide = Ty->getExtendedType();
  const unsigned Width = Ty->getIntegerBitWidth();
  Value *Amount = read(S.Operands.back(), B.getInt32Ty());
  Amount = S.Op.has("wrap") ? B.CreateAnd(Amount, Width - 1)
                            : B.CreateBinaryIntrinsic(Intrinsic::umin, Amount, B.getInt32(Width));
  Amount = B.CreateZExt(Amount, Wide);
  Value *Bits = B.CreateIntCast(In[0], Wide, S.Types.front().IsSigned);
  if (In.size() == 3)
    Bits = B.CreateOr(Bits, B.CreateShl(B.CreateZExt(In[1], Wide), Width));
  if (S.Op.has("l"))
    return emitHighHalf(B, B.CreateShl(Bits, Amount));
  return B.CreateTrunc(S.Op.Name == "shl" ? B.CreateShl(Bits, Amount) : B.CreateLShr(Bits, Amount),
                       Ty);
}

Value *Translator::integerOp(const Statement &S) {
  if (!S.Op.hasOnly({"lo", "hi", "wide", "cc", "l", "r", "wrap", "clamp", "shiftamt"}))
    return nullptr;
  Type *Ty = S.Types.front().Ty;
  const bool IsSigned = S.Types.front().IsSigned;
  const auto In =
      map_to_vector(drop_begin(S.Operands), [&](StringRef Operand) { return read(Operand, Ty); });
  auto Is = [&](StringRef Name, size_t Inputs) { return S.Op.Name == Name && In.size() == Inputs; };
  if (Is("add", 2) || Is("addc", 2) || Is("sub", 2) || Is("subc", 2))
    return addWithCarry(S, In[0], In[1]);
  if (Is("mul", 2) || Is("mad", 3) || Is("madc", 3)) {
    Value *Product = emitWideProduct(B, In[0], In[1], IsSigned);
    if (!S.Op.has("wide"))
      Product = S.Op.has("hi") ? emitHighHalf(B, Product) : B.CreateTrunc(Product, Ty);
    return In.size() == 2 ? Product
                          : addWithCarry(S, Product, read(S.Operands[3], Product->getType()));
  }
  if (Is("not", 1))
    return B.CreateNot(In[0]);
  if (Is("and", 2))
    return B.CreateAnd(In[0], In[1]);
  if (Is("or", 2))
    return B.CreateOr(In[0], In[1]);
  if (Is("xor", 2))
    return B.CreateXor(In[0], In[1]);
  if (Is("min", 2))
    return B.CreateBinaryIntrinsic(IsSigned ? Intrinsic::smin : Intrinsic::umin, In[0], In[1]);
  if (Is("max", 2))
    return B.CreateBinaryIntrinsic(IsSigned ? Intrinsic::smax : Intrinsic::umax, In[0], In[1]);
  if (Is("bfind", 1) && !IsSigned) {
    Value *Found = B.CreateBinaryIntrinsic(Intrinsic::ctlz, In[0], B.getFalse());
    if (!S.Op.has("shiftamt"))
      Found = B.CreateSub(ConstantInt::get(Ty, Ty->getIntegerBitWidth() - 1), Found);
    return B.CreateSelect(B.CreateIsNull(In[0]), Constant::getAllOnesValue(Ty), Found);
  }
  return Is("shl", 2) || Is("shr", 2) || Is("shf", 3) ? shift(S, In) : nullptr;
}

Value *Translator::floatOp(const Statement &S) {
  const NumberType Number = S.Types.front();
  SmallVector<SmallVector<Value *, 3>, 2> Lanes(Number.IsPair ? 2 : 1);
  for (const StringRef Operand : drop_begin(S.Operands))
    for (auto [Args, Part] : zip(Lanes, readLanes(Operand, Number)))
      Args.push_back(Part);
  return pack(map_to_vector(Lanes, [&](ArrayRef<Value *> In) { return For.compute(B, S.Op, In); }));
}

/// PTX's names are those of IR with the letters for sign and order moved: equ is ueq, lt is olt.
static std::optional<CmpInst::Predicate> parseRelation(StringRef Relation, NumberType Of) {
  const bool IsFloat = Of.Ty->isFloatingPointTy();
  std::string Name = Relation.take_front(2).str();
  if (Relation == "nan" || Relation == "num")
    Name = Relation == "nan" ? "uno" : "ord";
  else if (IsFloat)
    Name.insert(0, Relation.drop_front(2) == "u" ? "u" : "o");
  else if (Name != "eq" && Name != "ne")
    Name.insert(0, Of.IsSigned ? "s" : "u");
  for (const auto Predicate : IsFloat ? CmpInst::FCmpPredicates() : CmpInst::ICmpPredicates())
    if (CmpInst::getPredicateName(Predicate) == Name)
      return Predicate;
  return std::nullopt;
}

/// `setp` gives a predicate. For `set`, true is 1.0 in a float and all bits in an integer.
Value *Translator::compare(const Statement &S) {
  const NumberType To = S.Types.front(), Of = S.Types.back();
  const bool IsPredicate = S.Op.Name == "setp";
  if (S.Operands.size() != 3 || S.Op.Modifiers.empty() || (IsPredicate && Of.IsPair))
    return nullptr;
  const auto Relation = parseRelation(S.Op.Modifiers.front(), Of);
  if (!Relation)
    return nullptr;
  SmallVector<Value *, 2> Lanes;
  for (auto [X, Y] : zip(readLanes(S.Operands[1], Of), readLanes(S.Operands[2], Of))) {
    Value *Holds = Of.Ty->isIntegerTy() ? B.CreateICmp(*Relation, X, Y)
                                        : For.compare(B, S.Op, *Relation, X, Y);
    if (!Holds || IsPredicate)
      return Holds;
    Lanes.push_back(To.Ty->isIntegerTy() ? B.CreateSExt(Holds, Of.IsPair ? B.getInt16Ty() : To.Ty)
                                         : B.CreateSelect(Holds, ConstantFP::get(To.Ty, 1),
                                                          ConstantFP::getZero(To.Ty)));
  }
  return pack(Lanes);
}

Value *Translator::convert(const Statement &S) {
  const NumberType To = S.Types.front(), From = S.Types.back();
  if (S.Types.size() != 2 || From.IsPair || S.Operands.size() != (To.IsPair ? 3 : 2))
    return nullptr;
  // A pair is made of two values, the upper one first.
  return pack(map_to_vector(reverse(drop_begin(S.Operands)), [&](StringRef Operand) {
    Value *X = read(Operand, From.Ty);
    if (!From.Ty->isIntegerTy() || !To.Ty->isIntegerTy())
      return For.convert(B, S.Op, X, From, To);
    return S.Op.Modifiers.empty() ? B.CreateIntCast(X, To.Ty, From.IsSigned) : nullptr;
  }));
}

Value *Translator::evaluate(const Statement &S) {
  const StringRef Name = S.Op.Name;
  Type *Ty = S.Types.front().Ty;
  if (Name == "activemask")
    return B.CreateIntrinsic(Intrinsic::nvvm_activemask, ArrayRef<Type *>(), {});
  if (S.Operands.size() < 2)
    return nullptr;
  if (Name == "cvt")
    return convert(S);
  if (Name == "setp" || Name == "set")
    return compare(S);
  if (Name == "mov" || (Name == "cvta" && !For.IsGpu))
    return S.Op.has("v2") || S.Op.has("v4") ? nullptr : read(S.Operands[1], Ty);
  if (Name == "selp" && S.Operands.size() == 4) {
    Value *Then = read(S.Operands[1], Ty), *Else = read(S.Operands[2], Ty);
    return B.CreateSelect(read(S.Operands[3], B.getInt1Ty()), Then, Else);
  }
  if (S.Types.size() != 1)
    return nullptr;
  return Ty->isFloatingPointTy() ? floatOp(S) : integerOp(S);
}

} // namespace adpass::ptx
