#include "prepare/Exceptions.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/EscapeEnumerator.h"
#include "llvm/Transforms/Utils/Local.h"

namespace adpass {

/// The functions of \p P from which an exception may pass to one that then carries on.
static SetVector<Function *> findCaught(const Program &P) {
  const auto Own = setOf<SmallPtrSet<Function *, 16>>(P.Functions);
  SetVector<Function *> Caught;
  auto Add = [&](const CallBase &Call) {
    if (Own.contains(calleeOf(Call)) && !Call.doesNotThrow())
      Caught.insert(calleeOf(Call));
  };
  for (Function *F : P.Functions) {
    const BlockSet Returning = returningBlocks(*F);
    for (BasicBlock &BB : *F)
      if (auto *Invoke = dyn_cast<InvokeInst>(BB.getTerminator());
          Invoke && Returning.contains(Invoke->getUnwindDest()))
        Add(*Invoke);
  }
  for (unsigned Next = 0; Next < Caught.size(); ++Next)
    for (Instruction &I : instructions(Caught[Next]))
      if (auto *Call = dyn_cast<CallBase>(&I))
        Add(*Call);
  return Caught;
}

/// Raises \p Exception at the end of the block of \p B, towards the handlers of \p Like.
static void raiseAgain(IRBuilder<> &B, Value *Exception, CallBase &Like) {
  Module &M = *Like.getModule();
  CallInst *Raise = B.CreateCall(
      M.getOrInsertFunction("_Unwind_Resume_or_Rethrow", B.getInt32Ty(), B.getPtrTy()), Exception);
  // It returns if there is no handler.
  B.CreateCall(M.getOrInsertFunction("__cxa_begin_catch", B.getPtrTy(), B.getPtrTy()), Exception)
      ->setDoesNotThrow();
  B.CreateCall(M.getOrInsertFunction("_ZSt9terminatev", B.getVoidTy()))->setDoesNotThrow();
  if (auto *Invoke = dyn_cast<InvokeInst>(&Like)) {
    changeToInvokeAndSplitBasicBlock(Raise, Invoke->getUnwindDest());
    for (PHINode &Phi : Invoke->getUnwindDest()->phis())
      Phi.addIncoming(Phi.getIncomingValueForBlock(Invoke->getParent()), B.GetInsertBlock());
  }
}

static void redirect(CallBase &Call, Function &Returning) {
  IRBuilder<> B(&Call);
  Value *Thrown = createLocal(B, B.getPtrTy(), "thrown");
  B.CreateStore(Constant::getNullValue(B.getPtrTy()), Thrown);
  SmallVector<Value *> Args(Call.args());
  Args.push_back(Thrown);
  CallInst *Direct = B.CreateCall(&Returning, Args);
  Direct->setDoesNotThrow();
  Call.replaceAllUsesWith(Direct);
  Value *Exception = B.CreateLoad(B.getPtrTy(), Thrown);
  B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNotNull(Exception), &Call, true));
  raiseAgain(B, Exception, Call);
  auto *Invoke = dyn_cast<InvokeInst>(&Call);
  (Invoke ? changeToCall(Invoke) : &Call)->eraseFromParent();
}

/// Makes \p F stop every exception, and store it through its last parameter.
static void returnInsteadOfThrowing(Function &F) {
  SmallVector<ResumeInst *> Resumes;
  for (EscapeEnumerator Exits(F, "thrown"); IRBuilder<> *Exit = Exits.Next();)
    if (auto *Resume = dyn_cast<ResumeInst>(Exit->GetInsertPoint()))
      Resumes.push_back(Resume);
  for (ResumeInst *Resume : Resumes) {
    IRBuilder<> B(Resume);
    B.CreateStore(B.CreateExtractValue(Resume->getValue(), 0), F.getArg(F.arg_size() - 1));
    Type *Result = F.getReturnType();
    Result->isVoidTy() ? B.CreateRetVoid() : B.CreateRet(Constant::getNullValue(Result));
    Resume->eraseFromParent();
  }
  for (BasicBlock &BB : F)
    if (LandingPadInst *Pad = BB.getLandingPadInst())
      Pad->addClause(Constant::getNullValue(PointerType::get(F.getContext(), 0)));
  F.setDoesNotThrow();
}

void returnExceptions(Program &P) {
  SmallVector<Function *> Changed;
  auto *const Catcher = find_if(P.Functions, [](Function *F) { return F->hasPersonalityFn(); });
  Constant *Personality = Catcher == P.Functions.end() ? nullptr : (*Catcher)->getPersonalityFn();
  for (Function *Old : findCaught(P)) {
    Function *New =
        extendSignature(*Old, Old->getReturnType(), PointerType::get(Old->getContext(), 0), "");
    New->takeName(Old);
    moveBody(*Old, *New);
    New->setPersonalityFn(Personality);
    for (User *Call : to_vector(Old->users()))
      redirect(*cast<CallBase>(Call), *New);
    *find(P.Functions, Old) = Changed.emplace_back(New);
    Old->eraseFromParent();
  }
  for (Function *F : Changed)
    returnInsteadOfThrowing(*F);
}

} // namespace adpass
