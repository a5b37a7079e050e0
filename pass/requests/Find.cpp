// A request can be read only where its target and its markers are known. When they come through
// the parameters of a wrapper, the wrapper is inlined into its callers until they are.

#include "requests/Names.h"
#include "support/Operations.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace adpass {

/// How many wrappers may lie between a request and the function that knows its arguments.
static constexpr unsigned MaxWrapperDepth = 16;

static SmallVector<CallBase *> callsTo(Function &F) {
  SmallVector<CallBase *> Calls;
  for (Use &U : F.uses())
    if (auto *Call = dyn_cast<CallBase>(U.getUser()); Call && Call->isCallee(&U))
      Calls.push_back(Call);
  return Calls;
}

bool hasRequests(const Module &M) { return any_of(M, isIntrinsic); }

bool isRequest(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *F = Call ? calleeOf(*Call) : nullptr;
  return F && (isIntrinsic(*F) || F->hasFnAttribute(DerivativeAttribute));
}

static SmallVector<CallBase *> requestsOf(Module &M) {
  SmallVector<CallBase *> Requests;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (isRequest(I))
        Requests.push_back(cast<CallBase>(&I));
  return Requests;
}

static bool lacksTarget(CallBase &Request) {
  const unsigned First = Request.hasStructRetAttr();
  return First < Request.arg_size() && !knownFunction(Request.getArgOperand(First));
}

/// Turns the variables of \p F into values, so that what is assigned to them can be followed.
static void promoteVariables(Function &F) {
  rememberSignature(F);
  runPasses(F, "sroa,early-cse");
}

/// The functions that pass a marker, or a target that isn't known yet, on to a request.
static SetVector<Function *> findWrappers(Module &M) {
  SetVector<Function *> Wrappers, Reaching, Unresolved;
  for (CallBase *Request : requestsOf(M))
    if (lacksTarget(*Request))
      Unresolved.insert(Request->getFunction());
  for (Function *F : Unresolved)
    promoteVariables(*F);
  for (CallBase *Request : requestsOf(M)) {
    Reaching.insert(Request->getFunction());
    if (lacksTarget(*Request))
      Wrappers.insert(Request->getFunction());
  }
  for (unsigned I = 0; I < Reaching.size(); ++I)
    for (CallBase *Call : callsTo(*Reaching[I])) {
      Reaching.insert(Call->getFunction());
      if (any_of(Call->args(), markerVariable))
        Wrappers.insert(Reaching[I]);
    }
  return Wrappers;
}

/// Inlines \p Wrapper into all its callers, and adds them to \p Callers.
static bool inlineWrapper(Function &Wrapper, SetVector<Function *> &Callers) {
  const SmallVector<CallBase *> Calls = callsTo(Wrapper);
  if (Calls.empty() || !isInlineViable(Wrapper).isSuccess())
    return false;
  for (CallBase *Call : Calls) {
    Function *Caller = Call->getFunction();
    rememberSignature(*Caller);
    InlineFunctionInfo Info;
    if (Call->getCalledFunction() != &Wrapper || !InlineFunction(*Call, Info).isSuccess())
      return false;
    Callers.insert(Caller);
  }
  return true;
}

SmallVector<CallBase *> findRequests(Module &M) {
  SetVector<Function *> Inlined;
  for (unsigned Depth = 0; Depth < MaxWrapperDepth; ++Depth) {
    SetVector<Function *> Callers;
    for (Function *Wrapper : findWrappers(M))
      if (inlineWrapper(*Wrapper, Callers))
        Inlined.insert(Wrapper);
    if (Callers.empty())
      break;
    for (Function *Caller : Callers)
      promoteVariables(*Caller);
  }

  // What is left of a wrapper runs only if another file calls it, or a pointer does.
  for (CallBase *Request : requestsOf(M))
    if (Inlined.contains(Request->getFunction())) {
      IRBuilder<> B(Request);
      callRuntime(B, "fail",
                  B.CreateGlobalString(quote(*Request->getFunction()) +
                                       " gets a request's target or markers as parameters, so it "
                                       "must be called directly from its own source file"));
      discardRequest(*Request);
    }
  for (Function &F : M)
    if (isIntrinsic(F) && F.hasAddressTaken(nullptr, false, true, true, false, true))
      M.getContext().emitError("ADPass: " + quote(F) + " has no address; call it directly");
  return requestsOf(M);
}

} // namespace adpass
