#include "support/Operations.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace adpass {

static CallInst *call(IRBuilderBase &B, const Twine &Name, Type *Result, ArrayRef<Value *> Args) {
  const auto Params = map_to_vector(Args, [](Value *V) { return V->getType(); });
  CallInst *Call = B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                                    Name.str(), FunctionType::get(Result, Params, false)),
                                Args);
  Call->setDoesNotThrow();
  return Call;
}

/// A name for the instance of an operation that returns \p Result.
static std::string operationName(StringRef Name, Type *Result) {
  std::string Text;
  raw_string_ostream(Text) << "adpass." << Name << '.' << *Result;
  return Text;
}

CallInst *createPure(IRBuilderBase &B, StringRef Name, Type *Result, ArrayRef<Value *> Args) {
  CallInst *Call = call(B, operationName(Name, Result), Result, Args);
  Function *F = calleeOf(*Call);
  F->setDoesNotAccessMemory();
  F->setDoesNotThrow();
  F->setWillReturn();
  F->setSpeculatable();
  return Call;
}

FastMathFlags sumFlags() {
  FastMathFlags Flags;
  Flags.setAllowReassoc();
  Flags.setAllowContract();
  Flags.setNoSignedZeros();
  return Flags;
}

Value *createSum(IRBuilderBase &B, Value *X, Value *Y) { return B.CreateFAddFMF(X, Y, sumFlags()); }

CallInst *createScale(IRBuilderBase &B, Value *Tangent, Value *Partial) {
  return createPure(B, "scale", Tangent->getType(), {Tangent, Partial});
}

CallInst *createTape(IRBuilderBase &B) {
  CallInst *Tape = call(B, operationName("tape", B.getPtrTy()), B.getPtrTy(), {});
  Tape->setOnlyAccessesInaccessibleMemory();
  return Tape;
}

CallInst *createReserve(IRBuilderBase &B, Value *Tape, Value *Count, Value *Size) {
  return callRuntime(B, "tape_reserve", {Tape, Count, Size}, B.getPtrTy());
}

CallInst *createDefer(IRBuilderBase &B, Value *Tape, CallBase &Call) {
  SmallVector<Value *> Args{Tape, Call.getCalledOperand()};
  append_range(Args, Call.args());
  auto *Ty = FunctionType::get(B.getVoidTy(), true);
  return B.CreateCall(
      Call.getModule()->getOrInsertFunction(operationName("defer", B.getVoidTy()), Ty), Args);
}

static StringRef calleeName(const Value &V) {
  const auto *Call = dyn_cast<CallBase>(&V);
  return Call ? Call->getCalledOperand()->getName() : "";
}

bool isOperation(const Value &V, StringRef Name) {
  StringRef Rest = calleeName(V);
  return Rest.consume_front("adpass.") && Rest.consume_front(Name) && Rest.starts_with(".");
}

CallInst *callRuntime(IRBuilderBase &B, const Twine &Name, ArrayRef<Value *> Args, Type *Result) {
  return call(B, "__adpass_" + Name, Result ? Result : B.getVoidTy(), Args);
}

bool isRuntimeCall(const Value &V, StringRef Prefix) {
  StringRef Rest = calleeName(V);
  return Rest.consume_front("__adpass_") && Rest.starts_with(Prefix);
}

SyncScope::ID shadowScope(LLVMContext &Ctx) { return Ctx.getOrInsertSyncScopeID("adpass"); }

void markRepeatable(Instruction &I) {
  I.setMetadata("adpass.repeatable", MDNode::get(I.getContext(), {}));
}

bool isRepeatable(const Instruction &I) { return I.hasMetadata("adpass.repeatable"); }

} // namespace adpass
