#include "requests/Names.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"

namespace adpass {

/// The type of the variable that the caller passes the address of, if it does.
static Type *variableType(const Value *Ptr) {
  Ptr = Ptr->stripPointerCasts();
  if (const auto *Local = dyn_cast<AllocaInst>(Ptr))
    return Local->getAllocatedType();
  const auto *G = dyn_cast<GlobalVariable>(Ptr);
  return G && G->getValueType()->isSized() ? G->getValueType() : nullptr;
}

/// Counts the operands of \p Request that lead into \p V, and adds two for any other way that its
/// address gets out.
static unsigned countWaysInto(const Value &V, const CallBase &Request) {
  unsigned Ways = 0;
  for (const Use &U : V.uses()) {
    const auto *I = cast<Instruction>(U.getUser());
    if (isa<GetElementPtrInst>(I))
      Ways += countWaysInto(*I, Request);
    else if (I == &Request)
      ++Ways;
    else if (!isa<LoadInst, MemIntrinsic, LifetimeIntrinsic>(I) &&
             !(isa<StoreInst>(I) && U.getOperandNo() == 1))
      Ways += 2;
  }
  return Ways;
}

Entry createEntry(const Request &R) {
  Function &Target = *R.Target;
  IRBuilder<> B(Target.getContext());
  SmallVector<EntryParameter> Params;
  SmallVector<Type *> Types;
  for (auto [Arg, P] : zip(R.Args, R.Sig.Params)) {
    EntryParameter &Param = Params.emplace_back(EntryParameter{
        Arg.hasShadow(P), Arg.Kind == Marker::DupNoNeed, P.isDirect() ? nullptr : P.Ty});
    if (const Value *Given = *Arg.Primal.Operands[0]; P.Ty->isPointerTy()) {
      Param.Pointee = P.Pointee && !P.Pointee->isStructTy() ? P.Pointee : variableType(Given);
      Param.Pointee = Param.Pointee ? Param.Pointee : P.Pointee;
      Param.Variable = getUnderlyingObject(Given);
    }
    Param.Given = P.isDirect() ? Arg.Primal.Operands[0]->get() : nullptr;
    Types.push_back(P.isDirect() ? P.Ty : B.getPtrTy());
  }
  if (R.Sig.Result) {
    Params.push_back({R.hasActiveResult(), !R.ReturnsPrimal, R.Sig.Result});
    Types.push_back(B.getPtrTy());
  }

  Function &Model = Target.isDeclaration() ? *R.Call->getFunction() : Target;
  Function *F = createFunctionLike(Model, FunctionType::get(B.getVoidTy(), Types, false),
                                   "adpass." + Target.getName());
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "entry", F));
  attachSubprogram(*F, F->getName());
  B.SetCurrentDebugLocation(DILocation::get(B.getContext(), 0, 0, F->getSubprogram()));
  // The state of a loop can stay in registers if it is in a variable that nothing else leads to.
  for (auto [Param, Formal] : zip(Params, F->args()))
    if (isa_and_nonnull<AllocaInst>(Param.Variable) && countWaysInto(*Param.Variable, *R.Call) == 1)
      Formal.addAttr(Attribute::NoAlias);
  Argument *Result = R.Sig.Result ? F->getArg(F->arg_size() - 1) : nullptr;
  SmallVector<Value *> Args;
  for (auto [Arg, P, Formal] : zip(R.Args, R.Sig.Params, F->args())) {
    Value *Callback = P.isDirect() ? knownFunction(*Arg.Primal.Operands[0]) : nullptr;
    Args.push_back(Callback ? Callback : &Formal);
  }
  createCall(B, Target, R.Sig, Args, Result);
  B.CreateRetVoid();
  if (any_of(Args, IsaPred<Function>))
    inlineWrappers(*F->getParent(), F);
  Entry Root{F, Params};
  Root.IsSplit = R.Part == Half::First;
  return Root;
}

} // namespace adpass
