#include "prepare/Assembly.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

static Value *createFence(IRBuilderBase &B, Value *V) {
  auto *Lanes = dyn_cast<FixedVectorType>(V->getType());
  if (!Lanes)
    return B.CreateArithmeticFence(V, V->getType());
  Value *Result = V;
  for (unsigned I = 0; I < Lanes->getNumElements(); ++I)
    Result = B.CreateInsertElement(Result, createFence(B, B.CreateExtractElement(V, I)), I);
  return Result;
}

/// What the x86 instruction \p Text computes, or null. \p Operands are by their numbers in it.
static Value *translate(IRBuilderBase &B, StringRef Text, ArrayRef<Value *> Operands) {
  auto [Name, List] = Text.trim().split(' ');
  SmallVector<Value *, 3> In;
  for (StringRef Word : split(List, ',')) {
    unsigned Number;
    if (Word = Word.trim();
        !Word.consume_front("$") || Word.getAsInteger(10, Number) || Number >= Operands.size())
      return nullptr;
    In.push_back(Operands[Number]);
  }
  Type *Ty = Operands.back()->getType();
  const bool Separate = Name.consume_front("v");
  if (!Name.consume_back(Ty->getScalarType()->isFloatTy() ? "ps" : "pd") || !Ty->isVectorTy() ||
      In.size() != 2U + Separate || In.back() != Operands[0] || !In[0] || !In[1])
    return nullptr;
  if (Name == "min" || Name == "max")
    return B.CreateSelect(
        B.CreateFCmp(Name == "min" ? CmpInst::FCMP_OLT : CmpInst::FCMP_OGT, In[1], In[0]), In[1],
        In[0]);
  return Name == "fmadd231" && Separate && In[2]
             ? B.CreateIntrinsic(Intrinsic::fma, In[1]->getType(), {In[1], In[0], In[2]})
             : nullptr;
}

static void raiseAsmCall(CallInst &Call) {
  const auto &Asm = *cast<InlineAsm>(Call.getCalledOperand());
  const InlineAsm::ConstraintInfoVector Constraints = Asm.ParseConstraints();
  if (Call.arg_empty() || Constraints[0].Type != InlineAsm::isOutput)
    return;
  SmallVector<Value *, 4> Operands(drop_begin(Call.args(), Constraints[0].isIndirect));
  if (Operands.empty() || !Operands[0]->getType()->isFPOrFPVectorTy() ||
      Call.getType() != (Constraints[0].isIndirect ? Type::getVoidTy(Call.getContext())
                                                   : Operands[0]->getType()) ||
      any_of(Operands, [&](Value *V) { return V->getType() != Operands[0]->getType(); }))
    return;
  // An output that is read too is given as the last input.
  const bool Tied = Constraints[0].hasMatchingInput();
  Operands.insert(Operands.begin(), Tied ? Operands.back() : nullptr);
  IRBuilder<> B(&Call);
  Value *Result = Asm.getAsmString().empty() && Tied && Operands.size() == 2
                      ? createFence(B, Operands[0])
                      : translate(B, Asm.getAsmString(), Operands);
  if (!Result)
    return;
  if (Constraints[0].isIndirect)
    B.CreateAlignedStore(Result, Call.getArgOperand(0), Align(1));
  else
    Call.replaceAllUsesWith(Result);
  Call.eraseFromParent();
}

void raiseAssembly(Function &F) {
  if (tripleOf(*F.getParent()).isX86())
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->isInlineAsm())
        raiseAsmCall(*Call);
}

} // namespace adpass
