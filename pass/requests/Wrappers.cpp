// A request can be read only where its target and its markers are known. When they come through
// the parameters of a wrapper, the wrapper is inlined into its callers until they are.

#include "requests/Names.h"
#include "support/Operations.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace adpass {

/// How many wrappers may lie between a request and the function that knows its arguments.
static constexpr unsigned MaxWrapperDepth = 16;
/// Marks a wrapper whose own requests can't be read.
static constexpr StringLiteral Unreadable = "adpass.wrapper";

static SmallVector<CallBase *> callsTo(Function &F) {
  SmallVector<CallBase *> Calls;
  for (Use &U : F.uses())
    if (auto *Call = dyn_cast<CallBase>(U.getUser()); Call && Call->isCallee(&U))
      Calls.push_back(Call);
  return Calls;
}

static SmallVector<CallBase *> requestsOf(Module &M) {
  SmallVector<CallBase *> Requests;
  for (Function &F : M)
    if (isIntrinsic(F))
      append_range(Requests, callsTo(F));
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
  SetVector<Function *> Wrappers, Reaching;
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

/// Adds the calls that name a function, which their callee hands on to a request as an argument.
static void findCallbacks(Module &M, SetVector<CallBase *> &Calls) {
  SetVector<Argument *> HandedOn;
  auto Note = [&](Value *V) {
    if (auto *Param = dyn_cast<Argument>(origin(V)); Param && V->getType()->isPointerTy())
      HandedOn.insert(Param);
  };
  for (CallBase *Request : requestsOf(M))
    for_each(Request->args(), Note);
  for (unsigned I = 0; I < HandedOn.size(); ++I)
    for (CallBase *Call : callsTo(*HandedOn[I]->getParent())) {
      Value *Given =
          Call->getCalledFunction() ? Call->getArgOperand(HandedOn[I]->getArgNo()) : Call;
      knownFunction(Given) ? void(Calls.insert(Call)) : Note(Given);
    }
}

void inlineWrappers(Module &M, Function *Caller) {
  SetVector<Function *> Changed;
  for (CallBase *Request : requestsOf(M))
    if (!Caller && lacksTarget(*Request))
      Changed.insert(Request->getFunction());
  for (unsigned Depth = 0; Depth <= MaxWrapperDepth && (!Depth || !Changed.empty()); ++Depth) {
    for (Function *F : Changed.takeVector())
      promoteVariables(*F);
    const SetVector<Function *> Wrappers = findWrappers(M);
    SetVector<CallBase *> Calls;
    for (Function *Wrapper : Wrappers)
      insertAll(Calls, callsTo(*Wrapper));
    findCallbacks(M, Calls);
    for (CallBase *Call : Calls) {
      Function *From = Call->getFunction(), *Callee = Call->getCalledFunction();
      if ((Caller && From != Caller) || !Callee || !isInlineViable(*Callee).isSuccess())
        continue;
      rememberSignature(*From);
      if (InlineFunctionInfo Info; !InlineFunction(*Call, Info).isSuccess())
        continue;
      Changed.insert(From);
      if (Wrappers.contains(Callee))
        Callee->setMetadata(Unreadable, MDNode::get(M.getContext(), {}));
    }
  }
}

bool retireInWrapper(CallBase &Request) {
  // What is left of a wrapper runs only if another file calls it, or a pointer does.
  if (!Request.getFunction()->hasMetadata(Unreadable))
    return false;
  IRBuilder<> B(&Request);
  callRuntime(B, "fail",
              B.CreateGlobalString(quote(*Request.getFunction()) +
                                   " gets a request's target or markers as parameters, so it must "
                                   "be called directly from its own source file"));
  discardRequest(Request);
  return true;
}

} // namespace adpass
