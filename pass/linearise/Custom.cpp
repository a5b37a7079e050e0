// The rules that the program itself gives.

#include "linearise/Lineariser.h"
#include "support/Operations.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

namespace adpass {

static bool worksInPlace(const CustomCall &C, const PointsTo &Pointers) {
  auto Objects = [&](unsigned Wanted) {
    SmallVector<const Object *> Found;
    for (auto [Pointer, Access] : C.pointers(Wanted))
      append_range(Found, Pointers.reachedFrom(Pointer, Access & CustomCall::Follows));
    return Found;
  };
  const SmallVector<const Object *> Read = Objects(CustomCall::Reads);
  return any_of(Objects(CustomCall::Writes), [&](const Object *Written) {
    return any_of(Read, [&](const Object *Other) {
      return Other == Written || (!Other->isLocal() && !Written->isLocal());
    });
  });
}

/// Whether the memory at \p Pointer is known to hold a pointer to memory that has no shadow.
static bool leadsToConstants(const Value &Pointer, const PointsTo &Pointers) {
  const size_t Direct = Pointers.reachedFrom(&Pointer, false).size();
  return any_of(drop_begin(Pointers.reachedFrom(&Pointer, true), Direct), [](const Object *Obj) {
    return Obj->isConstant() && isa_and_nonnull<Argument, GlobalVariable>(Obj->Origin) &&
           !Obj->Origin->getName().starts_with("_ZT");
  });
}

/// A rule has derivatives only for its arguments. Returns a variable that would need one too.
static const Value *findBypass(const CustomCall &C, const Activity &Active) {
  auto IsActive = [&](const Object *Obj) { return Active.is(*Obj, Activity::Active); };
  for (auto [G, Stores] : variablesOf(*calleeOf(*C.Call)))
    if (Active.Pointers.allocationOf(G) && !G->hasMetadata(Detached) &&
        ((Stores && Active.is(*C.Call, Activity::Active)) ||
         any_of(Active.Pointers.reachedFrom(G, true), IsActive)))
      return G;
  return nullptr;
}

/// A rule takes a shadow for an object like any other, and may ask for its size. So the shadow of
/// each struct that the request has made, and that has pointers, is given its primal's integers.
void Lineariser::mirrorIntegers(const CustomCall &C, Value *Pointer) {
  constexpr uint64_t MaxBytes = 1024;
  for (const Object *Obj : Active.Pointers.reachedFrom(Pointer, true)) {
    if (!Obj->isLocal() || Obj->Pointers.empty())
      continue;
    auto *Local = dyn_cast<AllocaInst>(Obj->Origin);
    if (!Local || Local->getFunction() != &F || !Local->isStaticAlloca() || !shadowOf(Local) ||
        Active.Contents.hasUnion(*Obj) || sizeOf(Local->getAllocatedType(), DL) > MaxBytes) {
      Diags.report(C.Call,
                   "the rule for " + C.name() +
                       " is given the shadow of a struct whose integers "
                       "are not set; take sizes from the primal",
                   DS_Warning);
      continue;
    }
    for (const Leaf &L : leaves(Local->getAllocatedType(), DL))
      if (L.Ty->isIntegerTy() && !L.Ty->isIntegerTy(8))
        B.CreateAlignedStore(B.CreateAlignedLoad(L.Ty, byteOffset(B, Local, L.Offset), Align(1)),
                             byteOffset(B, shadowOf(Local), L.Offset), Align(1));
  }
}

void Lineariser::callCustom(const CustomCall &C) {
  CallBase &Call = *C.Call;
  if (const Value *Variable = findBypass(C, Active))
    Diags.report(&Call,
                 "the rule for " + C.name() + " has no derivative for the variable " +
                     quote(*Variable) +
                     ", which may be active; pass that as an argument, or mark it AD_INACTIVE",
                 DS_Warning);
  if (!Active.is(Call, Activity::Active))
    return void(maySynchronise(Call) && step(&Call, Step::Opaque));
  B.SetInsertPoint(&Call);
  SmallVector<Value *> Args(Call.args());
  for (auto [Pointer, Access] : C.pointers(CustomCall::HasShadow)) {
    checkReadThrough(Call, *Pointer);
    if (!shadowOf(Pointer) && !isa<ConstantData>(Pointer) && isDevice(*F.getParent()))
      Diags.error(Call, "the rule for " + C.name() +
                            " uses the shadow of constant memory; pass that memory with one");
    if (Access & CustomCall::Follows && leadsToConstants(*Pointer, Active.Pointers))
      Diags.report(&Call,
                   "the rule for " + C.name() +
                       " may find a pointer to constant memory in a struct, which is then its own "
                       "shadow; use a shadow pointer only if it differs from its primal",
                   DS_Warning);
    if (!(Access & CustomCall::Writes) && Active.Threads.isShared(F, *Pointer) &&
        Active.reaches(*Pointer, Activity::Active) &&
        ruleOf(*calleeOf(Call), CustomCall::Halves).size() > 1)
      Diags.report(&Call,
                   "the rule for " + C.name() +
                       " may add to a gradient that OpenMP threads share; it must do so atomically",
                   DS_Warning);
    if (Access & CustomCall::Follows)
      mirrorIntegers(C, Pointer);
    Args.push_back(materialise(Pointer, {0, Pointer->getType()}));
  }
  CallBase *First = createCallLike(Call, C.half(0), Args);
  First->addFnAttr(Call.getFnAttr(CustomCall::Mark));
  Added.insert(First);
  Step S{Step::Custom};
  S.InPlace = worksInPlace(C, Active.Pointers);
  step(First, S);
  Replacements.emplace_back(&Call, nullptr);
}

static bool isLinear(const Instruction &I, function_ref<bool(const Value *)> IsTangent) {
  const auto *Fused = dyn_cast<IntrinsicInst>(&I);
  if (I.getOpcode() == Instruction::FMul || isScale(I) ||
      (Fused && is_contained({Intrinsic::fma, Intrinsic::fmuladd}, Fused->getIntrinsicID())))
    return !IsTangent(I.getOperand(0)) || !IsTangent(I.getOperand(1));
  if (I.getOpcode() == Instruction::FDiv)
    return !IsTangent(I.getOperand(1));
  return isa<FPExtInst, FPTruncInst>(I) || isRuleOperation(I) ||
         is_contained<unsigned>({Instruction::FAdd, Instruction::FSub, Instruction::FNeg},
                                I.getOpcode());
}

/// A rule's tangents are all zeros that have derivatives, so only a linear use of them is right.
void Lineariser::checkLinearity(Instruction &I) {
  using namespace PatternMatch;
  auto IsTangent = [&](const Value *V) { return Active.is(*V, Activity::Tangent); };
  auto Warn = [&](const Twine &Message) { Diags.report(&I, Message, DS_Warning); };
  if (isOperation(I, "ruled") && !IsTangent(I.getOperand(1)) &&
      !match(I.getOperand(1), m_AnyZeroFP()))
    return Warn(
        "this rule returns a tangent that doesn't come from its tangents, and so counts as zero");
  if (none_of(I.operand_values(), IsTangent) || !(isa<FCmpInst>(I) || findMathRule(I)))
    return;
  // Triangular solvers skip zeros. The longer way is right for any tangent.
  if (auto *Test = dyn_cast<FCmpInst>(&I);
      Test && Test->isEquality() && match(I.getOperand(1), m_AnyZeroFP())) {
    Test->setPredicate(is_contained({FCmpInst::FCMP_ONE, FCmpInst::FCMP_UNE}, Test->getPredicate())
                           ? FCmpInst::FCMP_TRUE
                           : FCmpInst::FCMP_FALSE);
    return Warn("this rule compares a tangent with zero, and is taken never to find them equal");
  }
  if (!isLinear(I, IsTangent))
    Warn("this rule may not be linear in its tangents, and is then wrong; only add them, "
         "and multiply them by other numbers");
}

} // namespace adpass
