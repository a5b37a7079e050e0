//===- Arithmetic.cpp - PTX's arithmetic in portable IR -------------------===//
//
// Each operation is its IEEE counterpart, wrapped in what the modifiers ask for: flushing of
// denormals, a rounding direction, clamping. An approximate instruction gives the accurate result,
// which is within its documented error.
//
//===----------------------------------------------------------------------===//

#include "compiler/Arithmetic.h"

#include "llvm/ADT/FloatingPointMode.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace adpass::emu;

using Operation = function_ref<Value *(ArrayRef<Value *>)>;

static bool knowsModifiers(const Opcode &Op) {
  const StringRef Unknown[] = {"xorsign", "abs", "oob", "satfinite", "rna", "rs", "pack"};
  return none_of(Unknown, [&](StringRef Modifier) { return Op.has(Modifier); });
}

static RoundingMode roundingOf(const Opcode &Op) {
  if (Op.has("rz") || Op.has("rzi"))
    return RoundingMode::TowardZero;
  if (Op.has("rm") || Op.has("rmi"))
    return RoundingMode::TowardNegative;
  if (Op.has("rp") || Op.has("rpi"))
    return RoundingMode::TowardPositive;
  return RoundingMode::NearestTiesToEven;
}

Value *adpass::emu::flushDenormal(IRBuilderBase &B, const Opcode &Op, Value *X) {
  if (!Op.has("ftz") || !X->getType()->isFPOrFPVectorTy())
    return X;
  Value *Zero = B.CreateCopySign(ConstantFP::getZero(X->getType()), X);
  return B.CreateSelect(B.createIsFPClass(X, fcSubnormal), Zero, X);
}

static Value *clampResult(IRBuilderBase &B, const Opcode &Op, Value *X) {
  bool Saturates = Op.has("sat") || Op.Name == "saturate";
  Constant *Zero = ConstantFP::getZero(X->getType()), *One = ConstantFP::get(X->getType(), 1);
  if (Saturates)
    return B.CreateMinNum(B.CreateSelect(B.CreateFCmpOGT(X, Zero), X, Zero), One);
  return Op.has("relu") ? B.CreateMaximum(X, Zero) : X;
}

/// Passes a value through volatile memory, so that it can't be moved across a change of mode.
static Value *pin(IRBuilderBase &B, Value *X) {
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  Value *Slot = IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(X->getType());
  B.CreateStore(X, Slot, /*isVolatile=*/true);
  return B.CreateLoad(X->getType(), Slot, /*isVolatile=*/true);
}

/// Applies an operation with a floating result under the modifiers of \p Op.
static Value *emitModified(IRBuilderBase &B, const Opcode &Op, ArrayRef<Value *> Args,
                           Operation Apply) {
  auto SetMode = [&](RoundingMode Mode) {
    B.CreateIntrinsic(Intrinsic::set_rounding, {B.getInt32(static_cast<uint32_t>(Mode))});
  };
  SmallVector<Value *, 3> Inputs;
  for (Value *Arg : Args)
    Inputs.push_back(flushDenormal(B, Op, Arg));
  Value *Result = nullptr;
  if (RoundingMode Mode = roundingOf(Op); Mode == RoundingMode::NearestTiesToEven) {
    Result = Apply(Inputs);
  } else {
    SetMode(Mode);
    for (Value *&Input : Inputs)
      Input = pin(B, Input);
    if ((Result = Apply(Inputs)))
      Result = pin(B, Result);
    SetMode(RoundingMode::NearestTiesToEven);
  }
  return Result ? clampResult(B, Op, flushDenormal(B, Op, Result)) : nullptr;
}

static Value *emitUnary(IRBuilderBase &B, StringRef Name, Value *X) {
  Constant *One = ConstantFP::get(X->getType(), 1);
  if (Name == "saturate")
    return X;
  if (Name == "neg")
    return B.CreateFNeg(X);
  if (Name == "rcp")
    return B.CreateFDiv(One, X);
  if (Name == "rsqrt")
    return B.CreateFDiv(One, B.CreateUnaryIntrinsic(Intrinsic::sqrt, X));
  Intrinsic::ID Id = StringSwitch<Intrinsic::ID>(Name)
                         .Cases({"abs", "fabs"}, Intrinsic::fabs)
                         .Case("sqrt", Intrinsic::sqrt)
                         .Case("ex2", Intrinsic::exp2)
                         .Case("lg2", Intrinsic::log2)
                         .Case("sin", Intrinsic::sin)
                         .Case("cos", Intrinsic::cos)
                         .Case("tanh", Intrinsic::tanh)
                         .Case("floor", Intrinsic::floor)
                         .Case("ceil", Intrinsic::ceil)
                         .Case("trunc", Intrinsic::trunc)
                         .Case("round", Intrinsic::roundeven)
                         .Default(Intrinsic::not_intrinsic);
  return Id ? B.CreateUnaryIntrinsic(Id, X) : nullptr;
}

static Value *emitBinary(IRBuilderBase &B, const Opcode &Op, Value *X, Value *Y) {
  bool KeepsNaN = Op.has("nan") || Op.has("NaN");
  if (Op.Name == "min" || Op.Name == "fmin")
    return KeepsNaN ? B.CreateMinimum(X, Y) : B.CreateMinimumNum(X, Y);
  if (Op.Name == "max" || Op.Name == "fmax")
    return KeepsNaN ? B.CreateMaximum(X, Y) : B.CreateMaximumNum(X, Y);
  auto Code = StringSwitch<std::optional<Instruction::BinaryOps>>(Op.Name)
                  .Case("add", Instruction::FAdd)
                  .Case("sub", Instruction::FSub)
                  .Case("mul", Instruction::FMul)
                  .Case("div", Instruction::FDiv)
                  .Default(std::nullopt);
  return Code ? B.CreateBinOp(*Code, X, Y) : nullptr;
}

Value *adpass::emu::emitFloatOp(IRBuilderBase &B, const Opcode &Op, ArrayRef<Value *> Args) {
  if (!knowsModifiers(Op))
    return nullptr;
  return emitModified(B, Op, Args, [&](ArrayRef<Value *> In) -> Value * {
    if (In.size() == 1)
      return emitUnary(B, Op.Name, In[0]);
    if (In.size() == 2)
      return emitBinary(B, Op, In[0], In[1]);
    if (In.size() == 3 && (Op.Name == "fma" || Op.Name == "mad"))
      return B.CreateFMA(In[0], In[1], In[2]);
    return nullptr;
  });
}

static Value *roundToIntegral(IRBuilderBase &B, const Opcode &Op, Value *X) {
  X = flushDenormal(B, Op, X);
  switch (roundingOf(Op)) {
  case RoundingMode::TowardZero:
    return B.CreateUnaryIntrinsic(Intrinsic::trunc, X);
  case RoundingMode::TowardNegative:
    return B.CreateUnaryIntrinsic(Intrinsic::floor, X);
  case RoundingMode::TowardPositive:
    return B.CreateUnaryIntrinsic(Intrinsic::ceil, X);
  default:
    return B.CreateUnaryIntrinsic(Intrinsic::roundeven, X);
  }
}

Value *adpass::emu::emitConversion(IRBuilderBase &B, const Opcode &Op, Value *From, bool FromSigned,
                                   NumberType To) {
  Type *FromTy = From->getType();
  if (!knowsModifiers(Op) || FromTy->isVectorTy() || To.Ty->isVectorTy())
    return nullptr;
  if (FromTy->isIntegerTy() && To.Ty->isIntegerTy())
    return Op.has("sat") ? nullptr : B.CreateIntCast(From, To.Ty, FromSigned);
  if (To.Ty->isIntegerTy())
    return B.CreateIntrinsic(To.IsSigned ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat,
                             {To.Ty, FromTy}, {roundToIntegral(B, Op, From)});
  if (Op.has("rni") || Op.has("rzi") || Op.has("rmi") || Op.has("rpi"))
    return FromTy == To.Ty ? roundToIntegral(B, Op, From) : nullptr;
  // The host narrows to bfloat in software that knows only one direction.
  if (To.Ty->isBFloatTy() && roundingOf(Op) != RoundingMode::NearestTiesToEven)
    return nullptr;
  return emitModified(B, Op, From, [&](ArrayRef<Value *> In) {
    if (FromTy->isIntegerTy())
      return FromSigned ? B.CreateSIToFP(In[0], To.Ty) : B.CreateUIToFP(In[0], To.Ty);
    // Neither 16-bit format holds the other, and float holds both.
    return B.CreateFPCast(FromTy->is16bitFPTy() ? B.CreateFPExt(In[0], B.getFloatTy()) : In[0],
                          To.Ty);
  });
}
