// Most of the two headers is plain code or inline PTX. But conversions in software work on bits,
// and so do some maths functions, or they round by adding a large number. Each number that such a
// call returns becomes an operation, which calls the header's function and has the rule of its
// meaning:
//
//   %r = call @hsin(%x)    =>    %f = call float @"adpass.op.sin:hsin.0"(fpext %x, %x)
//                                %r = fptrunc %f
//
// The rule works on floats, since a partial may be out of a half's range.

#include "prepare/Halves.h"

#include "support/Halves.h"
#include "support/Operations.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

namespace adpass {

namespace {
/// A function that takes and returns one number, or one pair. `atomicAdd` takes an address first.
struct Meaning {
  StringRef Rule;
  Type *From, *To;
  unsigned Lanes = 1;
};
} // namespace

static constexpr StringLiteral AtomicAdd = "atomicAdd";

static bool mentionsHalves(const Function &F) {
  return F.getName().contains("half") || F.getName().contains("bfloat16");
}

static std::optional<Meaning> conversionNamed(StringRef Name, LLVMContext &Ctx) {
  Type *Float = Type::getFloatTy(Ctx);
  for (const StringRef Rounding : {"_rn", "_rz", "_rd", "_ru"})
    Name.consume_back(Rounding);
  for (auto [Word, Ty] : {std::pair<StringRef, Type *>("half", Type::getHalfTy(Ctx)),
                          {"bfloat16", Type::getBFloatTy(Ctx)}}) {
    if (Name == ("__float2" + Word).str())
      return Meaning{"fptrunc", Float, Ty};
    if (Name == ("__double2" + Word).str())
      return Meaning{"fptrunc", Type::getDoubleTy(Ctx), Ty};
    if (Name == ("__internal_" + Word + "2float").str())
      return Meaning{"fpext", Ty, Float};
  }
  return std::nullopt;
}

static std::optional<Meaning> meaningOf(const Function &F) {
  static constexpr StringLiteral Rules[] = {"sin", "cos",  "exp",   "exp2", "exp10",
                                            "log", "log2", "log10", "sqrt", "rsqrt"};
  if (!mentionsHalves(F) || F.isDeclaration())
    return std::nullopt;
  const std::string Declaration = demangle(F.getName());
  auto [Name, Parameter] = StringRef(Declaration).rtrim(')').split('(');
  if (Name == AtomicAdd && isDevice(*F.getParent()))
    Parameter = Parameter.split("*, ").second;
  else if (F.arg_size() != 1U + F.hasStructRetAttr())
    return std::nullopt;
  Type *Ty = halfNamed(Parameter, F.getContext());
  if (!Ty)
    return conversionNamed(Name, F.getContext());
  if (Name == "__habs")
    return Meaning{"fabs", Ty, Ty};
  const bool IsPair = Parameter.ends_with("2");
  // Before sm_90 it is a loop on bits.
  if (Name == AtomicAdd && Ty->isBFloatTy())
    return Meaning{AtomicAdd, Ty, Ty, IsPair ? 2U : 1U};
  const auto *Rule = Name.consume_front(IsPair ? "h2" : "h") ? find(Rules, Name) : std::end(Rules);
  if (Rule == std::end(Rules))
    return std::nullopt;
  return Meaning{*Rule, Ty, Ty, IsPair ? 2U : 1U};
}

static Value *createPair(IRBuilderBase &B) { return createLocal(B, B.getInt32Ty()); }

/// Makes \p Model again on \p Numbers, whatever the ABI, and gives one lane of its result.
static Value *repeatCall(IRBuilderBase &B, const CallInst &Model, ArrayRef<Value *> Numbers,
                         Type *Ty, unsigned Lane) {
  SmallVector<Value *, 2> Args;
  if (Model.hasStructRetAttr())
    Args.push_back(createPair(B));
  if (Type *Passed = Model.getArgOperand(Args.size())->getType(); Passed->isPointerTy()) {
    Args.push_back(createPair(B));
    for (auto [I, X] : enumerate(Numbers))
      B.CreateStore(X, B.CreateConstGEP1_32(X->getType(), Args.back(), I));
  } else {
    Args.push_back(B.CreateBitCast(Numbers.front(), Passed));
  }
  CallInst *Call = B.CreateCall(calleeOf(Model), Args);
  Call->setAttributes(Model.getAttributes());
  if (Model.hasStructRetAttr())
    return B.CreateLoad(Ty, B.CreateConstGEP1_32(Ty, Args.front(), Lane));
  return B.CreateBitCast(Call->getType()->isStructTy() ? B.CreateExtractValue(Call, 0) : Call, Ty);
}

static Value *readLane(IRBuilderBase &B, Value *Given, Type *Ty, unsigned Lane) {
  return Given->getType()->isPointerTy() ? B.CreateLoad(Ty, B.CreateConstGEP1_32(Ty, Given, Lane))
                                         : B.CreateBitCast(Given, Ty);
}

/// Makes \p Number one lane of the result of \p Call.
static void returnLane(IRBuilderBase &B, CallInst &Call, Value *Number, unsigned Lane) {
  if (Call.hasStructRetAttr())
    B.CreateStore(Number, B.CreateConstGEP1_32(Number->getType(), Call.getArgOperand(0), Lane));
  else if (Call.getType()->isStructTy())
    Call.replaceAllUsesWith(B.CreateInsertValue(PoisonValue::get(Call.getType()),
                                                B.CreateBitCast(Number, B.getInt16Ty()), 0));
  else
    Call.replaceAllUsesWith(B.CreateBitCast(Number, Call.getType()));
}

/// One lane of the result of \p Call, whose last argument holds \p Numbers.
static Value *computeLane(IRBuilderBase &B, CallInst &Call, const Meaning &M,
                          ArrayRef<Value *> Numbers, unsigned Lane) {
  if (M.Rule == AtomicAdd)
    return B.CreateAtomicRMW(
        AtomicRMWInst::FAdd,
        B.CreateConstGEP1_32(M.To, Call.getArgOperand(Call.arg_size() - 2), Lane), Numbers[Lane],
        {}, AtomicOrdering::Monotonic, B.getContext().getOrInsertSyncScopeID("device"));
  const bool Converts = M.From != M.To;
  Type *Ty = Converts ? M.To : B.getFloatTy();
  SmallVector<Value *, 3> Args(Numbers);
  if (!Converts)
    Args.insert(Args.begin(), B.CreateFPExt(Numbers[Lane], Ty));
  Value *Result = createDefinedPure(
      B, *Call.getFunction(), M.Rule, (calleeOf(Call)->getName() + "." + Twine(Lane)).str(), Ty,
      Args, [&](IRBuilderBase &Inner, ArrayRef<Value *> Formals) {
        return Inner.CreateFPExt(repeatCall(Inner, Call, Formals.take_back(M.Lanes), M.To, Lane),
                                 Ty);
      });
  return B.CreateFPTrunc(Result, M.To);
}

static void replaceCall(CallInst &Call, const Meaning &M) {
  IRBuilder<> B(&Call);
  const auto Numbers = map_to_vector<2>(seq(M.Lanes), [&](unsigned Lane) {
    return readLane(B, Call.getArgOperand(Call.arg_size() - 1), M.From, Lane);
  });
  for (const unsigned Lane : seq(M.Lanes))
    returnLane(B, Call, computeLane(B, Call, M, Numbers, Lane), Lane);
  Call.eraseFromParent();
}

void raiseHalfCalls(Function &F) {
  SmallVector<std::pair<CallBase *, Meaning>> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->getCalledFunction())
      if (const std::optional<Meaning> M = meaningOf(*Call->getCalledFunction());
          M && (M->Lanes == 2) == Call->hasStructRetAttr())
        Calls.emplace_back(Call, *M);
  for (auto [Call, M] : Calls)
    replaceCall(
        isa<InvokeInst>(Call) ? *changeToCall(cast<InvokeInst>(Call)) : cast<CallInst>(*Call), M);
}

// A pair is copied as an `unsigned int`.
void forgetHalfTags(Function &F, const Function &Original) {
  if (mentionsHalves(Original) &&
      halfNamed(StringRef(demangle(Original.getName())).split("::").first, F.getContext()))
    for (Instruction &I : instructions(F))
      I.setMetadata(LLVMContext::MD_tbaa, nullptr);
}

} // namespace adpass
