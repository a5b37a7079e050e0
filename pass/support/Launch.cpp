#include "support/Launch.h"

#include "support/Diagnostics.h"
#include "support/Operations.h"
#include "llvm/Analysis/ValueTracking.h"

namespace adpass {

/// The kernel's name, and then a value of the pointee's type for each argument slot.
static constexpr StringLiteral Details = "adpass.launch";

std::optional<Launch> Launch::of(const Instruction &I) {
  if (!isa<CallBase>(I) || !I.hasMetadata(Details))
    return std::nullopt;
  return Launch{const_cast<CallBase *>(&cast<CallBase>(I))};
}

Value *Launch::get(Operand Index) const {
  Value *V = Index < Call->arg_size() ? Call->getArgOperand(Index) : nullptr;
  return isa_and_nonnull<ConstantPointerNull>(V) ? nullptr : V;
}

StringRef Launch::slots() const {
  StringRef Text;
  getConstantStringInfo(get(Slots), Text);
  return Text;
}

unsigned Launch::numArgumentSlots() const {
  return Call->getMetadata(Details)->getNumOperands() - 1;
}

Type *Launch::pointee(unsigned Slot) const {
  if (Slot >= numArgumentSlots())
    return nullptr;
  const Metadata *Sample = Call->getMetadata(Details)->getOperand(Slot + 1);
  return Sample ? mdconst::extract<Constant>(Sample)->getType() : nullptr;
}

StringRef Launch::name() const {
  return cast<MDString>(Call->getMetadata(Details)->getOperand(0))->getString();
}

CallInst *createLaunch(IRBuilderBase &B, const Function &Stub, GlobalVariable *Variants,
                       StringRef Slots, ArrayRef<Type *> Pointees, Value *Pack) {
  Value *Null = Constant::getNullValue(B.getPtrTy());
  CallInst *Call = callRuntime(
      B, "launch",
      {Variants ? Variants : Null, B.CreateGlobalString(Slots), B.getInt64(0), Pack, Null});
  SmallVector<Metadata *> List{MDString::get(B.getContext(), quote(Stub))};
  for (Type *Ty : Pointees)
    List.push_back(Ty ? ConstantAsMetadata::get(PoisonValue::get(Ty)) : nullptr);
  Call->setMetadata(Details, MDNode::get(B.getContext(), List));
  // Merging two launches would lose their details.
  Call->setCannotMerge();
  return Call;
}

} // namespace adpass
