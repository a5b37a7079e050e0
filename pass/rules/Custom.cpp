#include "rules/Custom.h"

#include "support/Diagnostics.h"
#include "support/Operations.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

/// Added to a set of accesses, this makes a character of it.
static constexpr char FirstLetter = '0';

bool isDetached(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return I.getFunction()->hasFnAttribute(Detached) || (Call && Call->hasFnAttr(Detached));
}

bool isRuleOperation(const Instruction &I) {
  return isOperation(I, "given") || isOperation(I, "tangent") || isOperation(I, "ruled");
}

void setRule(Function &F, StringRef Kind, ArrayRef<Function *> Parts) {
  F.setMetadata(Kind, MDNode::get(F.getContext(), map_to_vector(Parts, [](Function *Part) {
                                    return cast<Metadata>(ValueAsMetadata::get(Part));
                                  })));
}

SmallVector<Function *, 2> ruleOf(const Function &F, StringRef Kind) {
  SmallVector<Function *, 2> Parts;
  if (const MDNode *Node = F.getMetadata(Kind))
    for (const MDOperand &Part : Node->operands())
      Parts.push_back(mdconst::extract<Function>(Part));
  return Parts;
}

bool hasRule(const Function &F) {
  return F.hasMetadata(ForwardRule) || F.hasMetadata(ReverseRule) || F.hasMetadata(Substitute);
}

MapVector<GlobalVariable *, bool> variablesOf(Function &F) {
  MapVector<GlobalVariable *, bool> Found;
  SetVector<Function *> Reached;
  Reached.insert(&F);
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    for (Instruction &I : instructions(Reached[Next]))
      for (Value *Operand : I.operand_values()) {
        Value *Base = Operand->getType()->isPointerTy() ? getUnderlyingObject(Operand) : Operand;
        if (auto *Callee = dyn_cast<Function>(Base))
          Reached.insert(Callee);
        else if (auto *G = dyn_cast<GlobalVariable>(Base); G && !G->isConstant())
          Found[G] |= isa<StoreInst>(I) && I.getOperand(0)->getType()->isFPOrFPVectorTy();
      }
  return Found;
}

std::optional<CustomCall> CustomCall::of(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(const_cast<Instruction *>(&I));
  return Call && Call->hasFnAttr(Mark) ? std::optional(CustomCall{Call}) : std::nullopt;
}

void CustomCall::mark(CallBase &Call, ArrayRef<unsigned> Accesses) {
  std::string Letters;
  for (const unsigned Each : Accesses)
    Letters += static_cast<char>(FirstLetter + Each);
  Call.addFnAttr(Attribute::get(Call.getContext(), Mark, Letters));
}

SmallVector<std::pair<Value *, unsigned>> CustomCall::pointers(unsigned Wanted) const {
  SmallVector<std::pair<Value *, unsigned>> Found;
  for (auto [Arg, Letter] : zip(Call->args(), Call->getFnAttr(Mark).getValueAsString()))
    if (const unsigned Has = Letter - FirstLetter; Has && (Has & Wanted) == Wanted)
      Found.emplace_back(Arg, Has);
  return Found;
}

std::string CustomCall::name() const {
  return quote(calleeOf(*Call)->getFnAttribute(RuleOf).getValueAsString());
}

} // namespace adpass
