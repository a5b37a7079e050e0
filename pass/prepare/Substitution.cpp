#include "prepare/Substitution.h"

#include "prepare/Adaptors.h"
#include "rules/Custom.h"
#include "rules/MathNames.h"
#include "support/Operations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

namespace adpass {

/// Attributes: of a call, the second half of its context; of a clone, the name of its original.
static constexpr StringLiteral Within = "adpass.within", StandsFor = "adpass.stands-for";

static StringRef detachmentOf(const Function &F) {
  return F.getFnAttribute(Detached).getValueAsString();
}

Substitution::Context Substitution::contextOf(const CallBase &Call) {
  const StringRef Outer = detachmentOf(*Call.getFunction()), Own = detachmentOf(*calleeOf(Call));
  return {Own.empty() || Outer == Always ? Outer : Own, Call.getFnAttr(Within).getValueAsString()};
}

static bool suspendsRule(Substitution::Context In, const Function &F) {
  return !In.Detachment.empty() || is_contained(split(In.Within, ' '), F.getName());
}

void Substitution::enter(Function &Clone, const Function &Original, Context In) {
  Clone.removeFnAttr(StandsFor);
  if (hasRule(Original) && suspendsRule(In, Original))
    Clone.addFnAttr(StandsFor, Original.getName());
  if (!In.Detachment.empty())
    Clone.addFnAttr(Detached, In.Detachment);
  for (Instruction &I : instructions(Clone))
    if (auto *Call = dyn_cast<CallBase>(&I)) {
      // To an outer request, an adaptor is ordinary code.
      if (!Original.hasMetadata(CustomCall::Halves))
        Call->removeFnAttr(CustomCall::Mark);
      Call->removeFnAttr(Within);
      if (!In.Within.empty())
        Call->addFnAttr(Attribute::get(Clone.getContext(), Within, In.Within));
    }
}

bool Substitution::isBoundary(const CallBase &Call) {
  const Function &Callee = *calleeOf(Call);
  return Callee.hasFnAttribute(StandsFor) ||
         detachmentOf(Callee) != detachmentOf(*Call.getFunction());
}

static Function *libmFunction(const Instruction &I, StringRef Name) {
  return I.getModule()->getFunction(mathSymbol(*I.getModule(), Name, I.getType(), false));
}

/// The function that the source calls, where the compiler has put an intrinsic in its place.
static Function *sourceCallee(CallBase &Call) {
  if (!Call.getIntrinsicID() || !Call.getType()->isFloatingPointTy())
    return calleeOf(Call);
  StringRef Name = Intrinsic::getBaseName(Call.getIntrinsicID());
  Name.consume_front("llvm.");
  return libmFunction(Call, Name == "maxnum" ? "fmax" : Name == "minnum" ? "fmin" : Name);
}

/// Without errno, fmod becomes an instruction. Makes it a call again if that has a mark.
static CallBase *restoreCall(Instruction &I) {
  Function *F = I.getOpcode() == Instruction::FRem && I.getType()->isFloatingPointTy()
                    ? libmFunction(I, "fmod")
                    : nullptr;
  if (!F || (!hasRule(*F) && !F->hasFnAttribute(Detached)))
    return dyn_cast<CallBase>(&I);
  CallInst *Call = CallInst::Create(F, {I.getOperand(0), I.getOperand(1)});
  ReplaceInstWithInst(&I, Call);
  return Call;
}

static void replaceWithOperation(CallBase &Call, StringRef Name) {
  IRBuilder<> B(&Call);
  Call.replaceAllUsesWith(createPure(B, Name, Call.getType(), SmallVector<Value *>(Call.args())));
  auto *Invoke = dyn_cast<InvokeInst>(&Call);
  (Invoke ? changeToCall(Invoke) : &Call)->eraseFromParent();
}

Function *Substitution::standInFor(Function &F, CallBase &Call) {
  const bool Forward = Direction == Mode::Forward;
  if (!F.hasMetadata(Forward ? ForwardRule : ReverseRule)) {
    if (F.hasMetadata(Substitute))
      return ruleOf(F, Substitute).front();
    Diags.report(&Call,
                 quote(F) + " has a rule for " + (Forward ? "reverse" : "forward") +
                     " mode only, so it is differentiated as it is written; register one for " +
                     (Forward ? "forward" : "reverse") + " mode too",
                 DS_Warning);
    return nullptr;
  }
  if (Function *Known = Wrappers.lookup(&F))
    return Known;
  Expected<Function *> Wrapper = wrapForRule(F, Direction, Adaptors);
  if (Wrapper)
    return Wrappers[&F] = *Wrapper;
  Diags.error(Call, "the rule for " + quote(F) + " doesn't fit: " + toString(Wrapper.takeError()));
  return nullptr;
}

void Substitution::apply(CallBase &Call) {
  if (StringRef Text;
      is_contained({Intrinsic::var_annotation, Intrinsic::ptr_annotation}, Call.getIntrinsicID()) &&
      getConstantStringInfo(Call.getArgOperand(1)->stripPointerCasts(), Text) &&
      (Text == "enzyme_inactive" || Text == "ad_inactive"))
    return Diags.error(Call, "the annotation '" + Text +
                                 "' is for functions and globals; pass a local variable or a "
                                 "member through ad_stop_gradient");
  Function *F = sourceCallee(Call);
  if (!F)
    return;
  if (F->hasFnAttribute(Detached) && Call.getIntrinsicID())
    Call.addFnAttr(F->getFnAttribute(Detached));
  if (F->hasFnAttribute(OperationName))
    return replaceWithOperation(Call, F->getFnAttribute(OperationName).getValueAsString());
  if (detachmentOf(*Call.getFunction()) == Always)
    return;
  if (F->hasFnAttribute(StandsFor)) {
    F = F->getParent()->getFunction(F->getFnAttribute(StandsFor).getValueAsString());
    if (F->getFunctionType() != Call.getFunctionType())
      return Diags.report(&Call,
                          "the rule for " + quote(*F) +
                              " gives it active data, so higher derivatives come from its body",
                          DS_Warning);
    Call.setCalledFunction(F);
  }
  // A rule outranks its own function's being inactive.
  const Context In{detachmentOf(*Call.getFunction()), contextOf(Call).Within};
  if (!hasRule(*F) || suspendsRule(In, *F))
    return;
  Function *StandIn = standInFor(*F, Call);
  if (StandIn && StandIn->getFunctionType() != Call.getFunctionType())
    return Diags.error(Call, quote(*F) + " has a rule, and is called without its prototype");
  if (!StandIn)
    return;
  Call.setCalledFunction(StandIn);
  Call.addFnAttr(Attribute::get(Call.getContext(), Within, (In.Within + " " + F->getName()).str()));
}

void Substitution::apply(Function &F, function_ref<bool(Function *)> IsClone) {
  for (Instruction *I : to_vector(make_pointer_range(instructions(F))))
    if (CallBase *Call = restoreCall(*I); Call && !IsClone(calleeOf(*Call)))
      apply(*Call);
}

Substitution::~Substitution() { eraseFunctions(to_vector(make_second_range(Wrappers))); }

void endSubstitution(Function &F) {
  if (detachmentOf(F) == Once)
    F.removeFnAttr(Detached);
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isRuleOperation(I)) {
      I.replaceAllUsesWith(I.getOperand(0));
      I.eraseFromParent();
    }
}

} // namespace adpass
