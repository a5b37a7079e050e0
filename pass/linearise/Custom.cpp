// The rules that the program itself gives.

#include "linearise/Lineariser.h"
#include "support/Operations.h"
#include "llvm/IR/IntrinsicInst.h"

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

void Lineariser::callCustom(const CustomCall &C) {
  CallBase &Call = *C.Call;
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

/// A rule's tangents are all zeros that have derivatives, so only a linear use of them is right.
void Lineariser::checkLinearity(Instruction &I) {
  auto IsTangent = [&](const Value *V) { return Active.is(*V, Activity::Tangent); };
  if (none_of(I.operand_values(), IsTangent) || !(isa<FCmpInst>(I) || findMathRule(I)) ||
      isOperation(I, "given") || isOperation(I, "tangent"))
    return;
  const auto *Fused = dyn_cast<IntrinsicInst>(&I);
  const bool Multiplies =
      I.getOpcode() == Instruction::FMul || isScale(I) ||
      (Fused && is_contained({Intrinsic::fma, Intrinsic::fmuladd}, Fused->getIntrinsicID()));
  const bool IsLinear =
      Multiplies ? !IsTangent(I.getOperand(0)) || !IsTangent(I.getOperand(1))
      : I.getOpcode() == Instruction::FDiv
          ? !IsTangent(I.getOperand(1))
          : isa<FPExtInst, FPTruncInst>(I) ||
                is_contained<unsigned>({Instruction::FAdd, Instruction::FSub, Instruction::FNeg},
                                       I.getOpcode());
  if (!IsLinear)
    Diags.report(&I,
                 "this rule may not be linear in its tangents, and is then wrong; only add them, "
                 "and multiply them by other numbers",
                 DS_Warning);
}

} // namespace adpass
