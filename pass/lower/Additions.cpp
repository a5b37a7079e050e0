#include "lower/Additions.h"

#include "requests/Kernels.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

namespace adpass {

static constexpr StringLiteral AddressingTag = "adpass.addressing";

Addressing Addressing::of(const Instruction &Addition) {
  const MDNode *Tag = Addition.getMetadata(AddressingTag);
  auto Field = [&](unsigned I) {
    return mdconst::extract<ConstantInt>(Tag->getOperand(I))->getZExtValue();
  };
  return Tag ? Addressing{Spread(Field(0)), Sharers(Field(1))} : Addressing();
}

void Addressing::attachTo(Instruction &Addition) const {
  IRBuilder<> B(&Addition);
  auto Field = [&](auto Value) { return ValueAsMetadata::get(B.getInt32(to_underlying(Value))); };
  Addition.setMetadata(AddressingTag, MDNode::get(B.getContext(), {Field(Guess), Field(Proof)}));
}

Guarded::Guarded(Value *Pointer) : Address(Pointer) {
  if (auto *Choice = dyn_cast<SelectInst>(Pointer); Choice && isScratch(*Choice->getTrueValue())) {
    IsConstant = Choice->getCondition();
    Address = Choice->getFalseValue();
  }
}

GlobalVariable *blockVariableOf(const Value &Address) {
  auto *G = dyn_cast<GlobalVariable>(getUnderlyingObject(const_cast<Value *>(&Address), 0));
  return G && isBlockShared(*G) ? G : nullptr;
}

static bool collectAccesses(Value &Pointer, SmallVectorImpl<Instruction *> &Accesses) {
  return all_of(Pointer.users(), [&](User *U) {
    using namespace PatternMatch;
    if (isa<GEPOperator, AddrSpaceCastOperator>(U))
      return collectAccesses(*U, Accesses);
    auto *I = dyn_cast<Instruction>(U);
    if (I && isSharedAccess(*I))
      Accesses.push_back(I);
    return I && (isSharedAccess(*I) || match(I, m_Store(m_PosZeroFP(), m_Value())));
  });
}

std::optional<SmallVector<Instruction *>> accessesByName(GlobalVariable &Shadow) {
  SmallVector<Instruction *> Accesses;
  return collectAccesses(Shadow, Accesses) ? std::optional(Accesses) : std::nullopt;
}

Instruction *addToResult(IRBuilderBase &B, Instruction &Read, Value *Owed) {
  auto *Total = cast<Instruction>(B.CreateFAdd(&Read, Owed));
  Read.replaceUsesWithIf(Total, [&](const Use &U) { return U.getUser() != Total; });
  return Total;
}

SmallVector<Instruction *> findReachable(Function &Kernel,
                                         function_ref<bool(Instruction &)> Wanted) {
  SmallVector<Instruction *> Found;
  for (GlobalValue *Used : reachableFrom(Kernel))
    if (auto *F = dyn_cast<Function>(Used))
      append_range(Found, make_pointer_range(make_filter_range(instructions(F), Wanted)));
  return Found;
}

Type *sumType(Type *Ty) { return Ty->is16bitFPTy() ? Type::getFloatTy(Ty->getContext()) : Ty; }

CallInst *callTyped(IRBuilderBase &B, const Twine &Name, Type *Ty, ArrayRef<Value *> Args,
                    bool Returns) {
  SmallVector<Value *> Generic;
  for (Value *Arg : Args)
    Generic.push_back(Arg->getType()->isPointerTy() ? generic(B, Arg) : Arg);
  std::string Symbol;
  raw_string_ostream(Symbol) << "shadow_" << Name << '_' << *Ty;
  return callRuntime(B, Symbol, Generic, Returns ? Ty : nullptr);
}

/// Whether \p F may run for a gradient. The original of a function that has been inlined or cloned
/// often can't run at all.
static bool isLive(const Function &F, unsigned Depth = 3) {
  if (isKernel(F))
    return variantOf(F) != runtime::Forward && variantOf(F) != runtime::ForwardOverReverse;
  return !Depth || any_of(F.users(), [&](const User *U) {
    return !isa<Instruction>(U) || isLive(*cast<Instruction>(U)->getFunction(), Depth - 1);
  });
}

void tellHow(Remarks &Said, const Instruction &Addition, const Twine &How) {
  if (isLive(*Addition.getFunction()))
    Said.tell(Addition, "Accumulated", "this gradient is " + How);
}

} // namespace adpass
