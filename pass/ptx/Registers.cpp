// Reading and writing operands.
//
// Bits are moved only by casts, and by shifts of whole bytes, which the plugin's analyses follow.

#include "ptx/Translator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"

namespace adpass::ptx {

static IntegerType *bitsOf(Type *Ty, IRBuilderBase &B) {
  return B.getIntNTy(B.GetInsertBlock()->getDataLayout().getTypeSizeInBits(Ty));
}

bool Translator::declare(const Statement &S) {
  for (const StringRef Operand : S.Operands) {
    // `r<2>` declares r0 and r1.
    auto [Name, Range] = Operand.rtrim('>').split('<');
    unsigned Count = 0;
    if (Range.getAsInteger(10, Count))
      Scopes.back()[Name] = {};
    for (const unsigned Index : seq(Count))
      Scopes.back()[(Name + utostr(Index)).str()] = {};
  }
  return Scopes.size() > 1 || !For.IsGpu;
}

Translator::Register *Translator::find(StringRef Name) {
  for (StringMap<Register> &Scope : reverse(Scopes))
    if (const auto Found = Scope.find(Name); Found != Scope.end())
      return &Found->second;
  return nullptr;
}

Value *Translator::reinterpret(Register R, Type *Ty) {
  if (R.V->getType() == Ty)
    return R.V;
  Value *Bits = B.CreateBitOrPointerCast(R.V, bitsOf(R.V->getType(), B));
  return B.CreateBitOrPointerCast(B.CreateIntCast(Bits, bitsOf(Ty, B), R.IsSigned), Ty);
}

Value *Translator::readSpecial(StringRef Name) {
  if (Name == "WARP_SZ")
    return B.getInt32(32);
  if (Name.starts_with("%reserved_smem_offset") && !For.IsGpu)
    return B.getInt32(0);
  // These change as a thread runs, though their intrinsics promise not to.
  if (!Name.consume_front("%") || (For.IsGpu && (Name == "smid" || Name == "warpid")))
    return nullptr;
  std::string Special = ("llvm.nvvm.read.ptx.sreg." + Name).str();
  if (Name.starts_with("lanemask_"))
    Special[Special.find('_')] = '.';
  const Intrinsic::ID Id = lookupIntrinsicID(Special);
  return Id ? B.CreateIntrinsic(Id, ArrayRef<Type *>(), {}) : nullptr;
}

static Constant *parseLiteral(StringRef Text, Type *Ty, IRBuilderBase &B) {
  const bool IsNegative = Text.consume_front("-");
  // A float may be written as its bits, after 0f or 0d.
  Type *Spelled = Text.consume_front_insensitive("0f")   ? B.getFloatTy()
                  : Text.consume_front_insensitive("0d") ? B.getDoubleTy()
                                                         : nullptr;
  Value *Number;
  double Decimal;
  if (uint64_t Bits; !Text.rtrim('U').getAsInteger(Spelled ? 16 : 0, Bits)) {
    if (!Spelled)
      return Ty->isFloatingPointTy() ? nullptr : B.getInt64(IsNegative ? -Bits : Bits);
    Number = B.CreateBitCast(B.CreateTrunc(B.getInt64(Bits), bitsOf(Spelled, B)), Spelled);
  } else if (Text.contains('.') && Ty->isFloatingPointTy() && !Text.getAsDouble(Decimal)) {
    Number = ConstantFP::get(B.getDoubleTy(), Decimal);
  } else {
    return nullptr;
  }
  if (IsNegative)
    Number = B.CreateFNeg(Number);
  return cast<Constant>(Ty->isFloatingPointTy() ? B.CreateFPCast(Number, Ty) : Number);
}

Value *Translator::readScalar(StringRef Name, Type *Ty) {
  Register Found;
  if (const Register *Declared = find(Name))
    Found = *Declared;
  else if (!(Found.V = readSpecial(Name)))
    Found.V = parseLiteral(Name, Ty, B);
  SawUnknownOperand |= !Found.V;
  return Found.V ? reinterpret(Found, Ty) : Constant::getNullValue(Ty);
}

Value *Translator::read(StringRef Operand, Type *Ty) {
  if (Ty->isIntegerTy(1) && Operand.consume_front("!"))
    return B.CreateNot(readScalar(Operand, Ty));
  const SmallVector<StringRef> Elements = elementsOf(Operand);
  if (Elements.size() < 2)
    return readScalar(Operand.trim("{} "), Ty);
  Type *Part = B.getIntNTy(bitsOf(Ty, B)->getBitWidth() / Elements.size());
  return reinterpret(
      {pack(map_to_vector(Elements, [&](StringRef Name) { return readScalar(Name, Part); }))}, Ty);
}

SmallVector<Value *, 2> Translator::readLanes(StringRef Operand, NumberType Number) {
  if (!Number.IsPair)
    return {read(Operand, Number.Ty)};
  return map_to_vector<2>(unpack(read(Operand, B.getInt32Ty()), 2),
                          [&](Value *Lane) { return B.CreateBitCast(Lane, Number.Ty); });
}

/// Joins \p Parts, the lowest first. Gives null if one of them is.
Value *Translator::pack(ArrayRef<Value *> Parts) {
  if (is_contained(Parts, nullptr))
    return nullptr;
  const unsigned Width = bitsOf(Parts[0]->getType(), B)->getBitWidth();
  Type *Ty = B.getIntNTy(Width * Parts.size());
  Value *Whole = Parts.size() == 1 ? Parts[0] : reinterpret({Parts[0]}, Ty);
  for (auto [Index, Part] : drop_begin(enumerate(Parts)))
    Whole = B.CreateOr(Whole, B.CreateShl(reinterpret({Part}, Ty), Index * Width));
  return Whole;
}

SmallVector<Value *, 2> Translator::unpack(Value *Whole, unsigned Count) {
  if (Count == 1)
    return {Whole};
  Value *Bits = reinterpret({Whole}, bitsOf(Whole->getType(), B));
  const unsigned Width = Bits->getType()->getIntegerBitWidth() / Count;
  return map_to_vector<2>(seq(Count), [&](unsigned Index) {
    return B.CreateTrunc(Index ? B.CreateLShr(Bits, Index * Width) : Bits, B.getIntNTy(Width));
  });
}

void Translator::write(StringRef Operand, Value *V, bool IsSigned) {
  const SmallVector<StringRef> Elements = elementsOf(Operand);
  if (Elements.empty())
    return;
  for (auto [Name, Part] : zip(Elements, unpack(V, Elements.size())))
    if (Register *Written = find(Name))
      Writes.push_back({Written, {Part, IsSigned}});
    else
      SawUnknownOperand |= Name != "_";
}

} // namespace adpass::ptx
