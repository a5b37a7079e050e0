// Most floating-point instructions of PTX have no equal in IR, or none for 16-bit types: they round
// in some direction, flush, or approximate. Such an instruction stays an asm, alone in a function
// whose name says which rule differentiates it. Clang inlines the function afterwards.
//
//   define internal float @"adpass.op.exp2:ex2.approx.ftz.f32"(float %x) alwaysinline {
//     %r = call float asm "ex2.approx.ftz.f32 $0, $1;", "=f,f"(float %x)

#include "ptx/Raise.h"

#include "ptx/Translate.h"
#include "support/Operations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

using ptx::NumberType;
using ptx::Opcode;

namespace {
class Gpu final : public ptx::Target {
public:
  explicit Gpu(Function &F)
      : Target(/*IsGpu=*/true), Caller(F),
        Flushes(F.getDenormalMode(APFloat::IEEEsingle()) != DenormalMode::getIEEE()) {}

  Value *compute(IRBuilderBase &B, const Opcode &Op, ArrayRef<Value *> Args) override;
  Value *convert(IRBuilderBase &B, const Opcode &Op, Value *X, NumberType From,
                 NumberType To) override;
  Value *compare(IRBuilderBase &B, const Opcode &Op, CmpInst::Predicate Relation, Value *X,
                 Value *Y) override;

private:
  Value *keep(IRBuilderBase &B, StringRef Rule, const std::string &Name, Type *Result,
              ArrayRef<Value *> Args, ArrayRef<Value *> RuleArgs = {});
  Value *clamp(IRBuilderBase &B, const Opcode &Op, const std::string &Name, Value *Unclamped,
               ArrayRef<Value *> Args);

  Function &Caller;
  const bool Flushes; ///< The back end will add .ftz to plain IR.
};
} // namespace

static char constraintFor(Type *Ty) {
  switch (Ty->getScalarSizeInBits()) {
  case 1:
    return 'b';
  case 16:
    return 'h';
  case 32:
    return Ty->isFloatTy() ? 'f' : 'r';
  default:
    return Ty->isDoubleTy() ? 'd' : 'l';
  }
}

static std::string spell(const Opcode &Op, const Twine &Types) {
  std::string Name = Op.Name.str();
  for (const StringRef Modifier : Op.Modifiers)
    Name += ("." + Modifier).str();
  return (Name + "." + Types).str();
}

/// Applies the instruction \p Name to \p Args. Its derivative is that of \p Rule, whose operands
/// are \p RuleArgs if there are any.
Value *Gpu::keep(IRBuilderBase &B, StringRef Rule, const std::string &Name, Type *Result,
                 ArrayRef<Value *> Args, ArrayRef<Value *> RuleArgs) {
  std::string Text = Name + " $0", Constraints = {'=', constraintFor(Result)};
  SmallVector<Type *> Params;
  for (Value *Arg : Args) {
    Params.push_back(Arg->getType());
    Text += ", $" + utostr(Params.size());
    Constraints += {',', constraintFor(Arg->getType())};
  }
  InlineAsm *Asm = InlineAsm::get(FunctionType::get(Result, Params, false), Text + ";", Constraints,
                                  /*hasSideEffects=*/false);
  return createDefinedPure(B, Caller, Rule, Name, Result,
                           to_vector(concat<Value *const>(RuleArgs, Args)),
                           [&](IRBuilderBase &Inner, ArrayRef<Value *> Formals) {
                             CallInst *Call = Inner.CreateCall(Asm, Formals.take_back(Args.size()));
                             Call->setDoesNotAccessMemory();
                             Call->setDoesNotThrow();
                             Call->addFnAttr(Attribute::WillReturn);
                             return Call;
                           });
}

static Opcode withoutClamps(Opcode Op) {
  erase_if(Op.Modifiers, [](StringRef M) { return M == "sat" || M == "relu"; });
  return Op;
}

/// Applies the instruction \p Name, which is differentiated as a clamp of \p Unclamped.
Value *Gpu::clamp(IRBuilderBase &B, const Opcode &Op, const std::string &Name, Value *Unclamped,
                  ArrayRef<Value *> Args) {
  Type *Ty = Unclamped->getType();
  if (Op.has("sat"))
    return keep(B, "saturate", Name, Ty, Args, Unclamped);
  return keep(B, "fmax", Name, Ty, Args, {Unclamped, ConstantFP::getZero(Ty)});
}

static StringRef ruleFor(StringRef Name, size_t Inputs) {
  if (Inputs == 1)
    return StringSwitch<StringRef>(Name)
        .Cases(ADPASS_CASES("sqrt", "rsqrt", "sin", "cos", "tanh"), Name)
        .Case("neg", "fneg")
        .Case("abs", "fabs")
        .Case("rcp", "frcp")
        .Case("ex2", "exp2")
        .Case("lg2", "log2")
        .Default("");
  if (Inputs == 2)
    return StringSwitch<StringRef>(Name)
        .Case("add", "fadd")
        .Case("sub", "fsub")
        .Case("mul", "fmul")
        .Case("div", "fdiv")
        .Case("min", "fmin")
        .Case("max", "fmax")
        .Default("");
  return Inputs == 3 && (Name == "fma" || Name == "mad") ? "fma" : "";
}

Value *Gpu::compute(IRBuilderBase &B, const Opcode &Op, ArrayRef<Value *> Args) {
  const StringRef Rule = ruleFor(Op.Name, Args.size());
  if (Rule.empty() ||
      !Op.hasOnly({"rn", "rz", "rm", "rp", "ftz", "sat", "relu", "approx", "full", "NaN"}))
    return nullptr;
  Type *Ty = Args[0]->getType();
  const std::string Name = spell(Op, NumberType{Ty}.name());
  if (Op.has("sat") || Op.has("relu"))
    return clamp(B, Op, Name, compute(B, withoutClamps(Op), Args), Args);
  if (!Flushes && Rule == "fma" && Op.hasOnly({"rn"}))
    return B.CreateIntrinsic(Intrinsic::fma, Args[0]->getType(), {Args[0], Args[1], Args[2]});
  if (!Flushes && Op.Modifiers.empty()) {
    // ptxas may fuse these when they name no rounding.
    FastMathFlags Fusable;
    Fusable.setAllowContract();
    for (const auto Code : {Instruction::FAdd, Instruction::FSub, Instruction::FMul})
      if (Rule == Instruction::getOpcodeName(Code))
        return createBinary(B, Code, Args[0], Args[1], Fusable);
  }
  return keep(B, Rule, Name, Ty, Args);
}

Value *Gpu::convert(IRBuilderBase &B, const Opcode &Op, Value *X, NumberType From, NumberType To) {
  if (From.Ty->isIntegerTy()) {
    if (!Op.hasOnly({"rn"}))
      return nullptr;
    return From.IsSigned ? B.CreateSIToFP(X, To.Ty) : B.CreateUIToFP(X, To.Ty);
  }
  if (!Op.hasOnly({"rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi", "ftz", "sat", "relu"}))
    return nullptr;
  const std::string Name = spell(Op, To.name() + "." + From.name());
  // No register has just 8 bits.
  if (To.Ty->isIntegerTy())
    return B.CreateTrunc(keep(B, "fptosi", Name, To.Ty->isIntegerTy(8) ? B.getInt16Ty() : To.Ty, X),
                         To.Ty);
  if (any_of(Op.Modifiers, [](StringRef Modifier) { return Modifier.ends_with("i"); }))
    return keep(B, "rint", Name, To.Ty, X);
  if (Op.has("sat") || Op.has("relu"))
    return clamp(B, Op, Name, From.Ty == To.Ty ? X : convert(B, withoutClamps(Op), X, From, To), X);
  // IR has no cast between the two 16-bit formats, so tangents go by way of float.
  if (From.Ty != To.Ty && From.Ty->is16bitFPTy() && To.Ty->is16bitFPTy())
    return keep(B, "fptrunc", Name, To.Ty, X, B.CreateFPExt(X, B.getFloatTy()));
  return keep(B, "fptrunc", Name, To.Ty, X);
}

Value *Gpu::compare(IRBuilderBase &B, const Opcode &Op, CmpInst::Predicate Relation, Value *X,
                    Value *Y) {
  if (!Flushes && !Op.has("ftz"))
    return B.CreateFCmp(Relation, X, Y);
  Opcode Test = Op;
  Test.Name = "setp";
  return keep(B, "fcmp", spell(Test, NumberType{X->getType()}.name()), B.getInt1Ty(), {X, Y});
}

static constexpr StringLiteral ObstacleMark = "adpass.obstacle";

StringRef obstacleIn(const CallBase &Call) {
  StringRef Text = Call.getFnAttr(ObstacleMark).getValueAsString();
  if (Text.starts_with("@"))
    Text = Text.drop_until(isSpace).ltrim();
  const StringRef Word = Text.take_until([](char C) { return isSpace(C) || C == '{'; });
  // A label or a declaration says little by itself.
  return Word.contains('.') && !Word.starts_with(".") ? Word : Text;
}

void raisePtx(Function &F) {
  if (!isDevice(*F.getParent()))
    return;
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->isInlineAsm())
      Calls.push_back(Call);
  Gpu Target(F);
  for (CallInst *Call : Calls)
    if (const std::optional<std::string> Obstacle = ptx::translate(*Call, Target))
      Call->addFnAttr(Attribute::get(F.getContext(), ObstacleMark, *Obstacle));
}

} // namespace adpass
