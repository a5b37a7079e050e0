// Clones the call graph under an entry function and flattens it.
//
// Inlining gives the analyses a separate view of each call, and lets a function's reverse sweep use
// its values directly. Small callees are inlined from the leaves up, since that removes C++'s
// layers of accessors. Then everything else is, short of recursion, unless the result would be too
// large.

#include "prepare/Prepare.h"

#include "checkpoint/Checkpoint.h"
#include "prepare/Bodies.h"
#include "prepare/Device.h"
#include "prepare/Exceptions.h"
#include "prepare/Halves.h"
#include "prepare/Launches.h"
#include "prepare/Loops.h"
#include "prepare/Simplify.h"
#include "prepare/Substitution.h"
#include "prepare/Teams.h"
#include "prepare/Unions.h"
#include "prepare/Variadic.h"
#include "rules/Custom.h"
#include "rules/Library.h"
#include "support/Operations.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

namespace adpass {

static cl::opt<bool> Inline("adpass-inline", cl::init(true), cl::Hidden,
                            cl::desc("Inline the callees of a differentiated function"));

/// A callee of at most this many instructions is always inlined.
static constexpr uint64_t SmallFunction = 40;
/// Flattening may multiply the code by this factor, and add this many instructions.
static constexpr uint64_t MaxGrowth = 3, Allowance = 5000;
/// Inlining can turn an indirect call into a direct one, whose callee needs another round.
static constexpr unsigned MaxRounds = 8;

namespace {
class Flattener {
public:
  Flattener(Function &Root, function_ref<void(Function &)> ServeRequests, Candidates *Targets,
            Substitution &Rules)
      : Root(Root), ServeRequests(ServeRequests), Targets(Targets), Rules(Rules) {}
  SmallVector<Function *> run();

private:
  Function *cloneOf(Function &Original, Substitution::Context In);
  bool cloneCallees(Function &F);
  void visit(Function &F);
  void sortCallGraph();
  bool inlineCalls(Function &F, function_ref<bool(Function &)> Wanted, bool Deep);
  bool flatten();

  Function &Root;
  function_ref<void(Function &)> ServeRequests;
  Candidates *Targets;
  Substitution &Rules;
  bool Dispatching = false;
  DenseMap<std::tuple<Function *, StringRef, StringRef>, Function *> Clones;
  SetVector<Function *> Owned;
  SmallVector<Function *> BottomUp;
  SmallPtrSet<Function *, 16> Visited, Open;
  SmallPtrSet<Function *, 16> Apart; ///< Never inlined.
};
} // namespace

static SmallVector<CallBase *> definedCalls(Function &F) {
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I); Call && classify(*Call) == CallKind::Defined)
      Calls.push_back(Call);
  return Calls;
}

/// Gives every instruction of \p F a location. Variables aren't tracked through a derivative.
static void locate(Function &F, StringRef Name) {
  if (!F.getSubprogram())
    attachSubprogram(F, Name);
  for (Instruction &I : instructions(F)) {
    I.dropDbgRecords();
    forgetMarks(I);
    I.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
    if (!I.getDebugLoc())
      I.setDebugLoc(DILocation::get(F.getContext(), 0, 0, F.getSubprogram()));
  }
}

Function *Flattener::cloneOf(Function &Original, Substitution::Context In) {
  Function *&Clone = Clones[{&Original, In.Detachment, In.Within}];
  if (!Clone) {
    ServeRequests(Original);
    ValueToValueMapTy Map;
    Function *Copy = CloneFunction(&Original, Map);
    removeCheckpoints(*Copy);
    locate(*Copy, Original.getName().split(' ').first);
    copyByValParameters(*Copy);
    if (!Original.getName().starts_with("adpass."))
      markCoercedLoads(*Copy);
    forgetHalfTags(*Copy, Original);
    Clone = extendSignature(*Copy, Copy->getReturnType(), {}, "adpass." + Original.getName());
    moveBody(*Copy, *Clone);
    Copy->eraseFromParent();
    Substitution::enter(*Clone, Original, In);
    Owned.insert(Clone);
  }
  return Clone;
}

/// Redirects the calls of \p F to clones, and says whether any needed it.
bool Flattener::cloneCallees(Function &F) {
  if (Dispatching)
    dispatchIndirectCalls(F, *Targets);
  Rules.apply(F, [&](Function *Callee) { return Owned.contains(Callee); });
  raiseForks(F);
  fixVariadicCalls(F);
  supplyBodies(F);
  raiseHalfCalls(F);
  bool Changed = false;
  for (CallBase *Call : definedCalls(F))
    if (Function *Callee = calleeOf(*Call); !Owned.contains(Callee)) {
      Call->setCalledFunction(cloneOf(*Callee, Substitution::contextOf(*Call)));
      Call->setAttributes({});
      Call->setCallingConv(CallingConv::C);
      if (auto *Plain = dyn_cast<CallInst>(Call))
        Plain->setTailCall(false);
      Changed = true;
    }
  return Changed;
}

void Flattener::visit(Function &F) {
  // Every cycle has a function that is met again while it is open. Leaving those out of line is
  // enough for inlining to end.
  if (Open.contains(&F))
    Apart.insert(&F);
  if (!Visited.insert(&F).second)
    return;
  Open.insert(&F);
  cloneCallees(F);
  for (CallBase *Call : definedCalls(F)) {
    if (Substitution::isBoundary(*Call) || isFork(Call))
      Apart.insert(calleeOf(*Call));
    visit(*calleeOf(*Call));
  }
  Open.erase(&F);
  BottomUp.push_back(&F);
}

void Flattener::sortCallGraph() {
  BottomUp.clear();
  Visited.clear();
  Apart.clear();
  visit(Root);
}

/// Inlines the wanted callees of \p F and, if \p Deep, the wanted callees that they bring along.
bool Flattener::inlineCalls(Function &F, function_ref<bool(Function &)> Wanted, bool Deep) {
  bool Changed = false;
  // Last first: inlining splits the call's block, and moves what follows the call.
  SmallVector<CallBase *> Calls = definedCalls(F);
  while (!Calls.empty()) {
    CallBase *Call = Calls.pop_back_val();
    Function *Callee = calleeOf(*Call);
    InlineFunctionInfo Info;
    if (!Visited.contains(Callee) || Apart.contains(Callee) || !Wanted(*Callee) ||
        Callee->getFnAttribute("target-features") != F.getFnAttribute("target-features") ||
        !isInlineViable(*Callee).isSuccess() ||
        !InlineFunction(*Call, Info, true, nullptr, false).isSuccess())
      continue;
    Changed = true;
    if (Deep)
      append_range(Calls, Info.InlinedCallSites);
  }
  return Changed;
}

/// Whether a later stage must see \p I together with the start and the end of the request.
static bool belongsInRoot(Instruction &I) {
  const LibraryCall *Known = findLibraryCall(I);
  const std::optional<CustomCall> Custom = CustomCall::of(I);
  return (Known && Known->Does == Role::Barrier) || laneMaskOf(I) || usesDeviceVariables(I) ||
         (Custom && (!Custom->pointers(CustomCall::ReadsLate).empty() ||
                     !Custom->pointers(CustomCall::Follows).empty()));
}

/// One round of inlining. Returns whether it exposed calls to functions that have no clone yet.
bool Flattener::flatten() {
  sortCallGraph();
  DenseMap<Function *, uint64_t> Size, Flat;
  auto IsSmall = [&](Function &F) {
    return statesMaps(F) || (Inline && Size.lookup(&F) <= SmallFunction);
  };
  for (Function *F : BottomUp) {
    inlineCalls(*F, IsSmall, false);
    simplify(*F);
    Size[F] = F->getInstructionCount();
  }

  sortCallGraph();
  DenseMap<Function *, unsigned> Sites;
  uint64_t Total = 0, Flattened = 0;
  for (Function *F : BottomUp) {
    uint64_t Expanded = F->getInstructionCount();
    Total += Expanded;
    for (CallBase *Call : definedCalls(*F)) {
      ++Sites[calleeOf(*Call)];
      Expanded = SaturatingAdd(Expanded, Flat.lookup(calleeOf(*Call)));
    }
    if (F == &Root || Apart.contains(F))
      Flattened = SaturatingAdd(Flattened, Expanded);
    else
      Flat[F] = Expanded;
  }
  const bool All = Flattened <= MaxGrowth * Total + Allowance;
  SmallPtrSet<Function *, 8> Required;
  for (Function *F : BottomUp)
    if (any_of(instructions(F), belongsInRoot) || any_of(definedCalls(*F), [&](CallBase *Call) {
          return Required.contains(calleeOf(*Call));
        }))
      Required.insert(F);
  auto IsInlined = [&](Function &F) {
    return Required.contains(&F) || (Inline && (All || Sites.lookup(&F) == 1));
  };
  for (Function *F : BottomUp)
    if (F == &Root || Apart.contains(F) || !IsInlined(*F))
      if (inlineCalls(*F, IsInlined, true))
        simplify(*F);

  const size_t Known = Owned.size();
  sortCallGraph();
  return Inline && any_of(BottomUp, [&](Function *F) {
           return F != &Root && !Apart.contains(F) && (All || Owned.size() > Known);
         });
}

SmallVector<Function *> Flattener::run() {
  ServeRequests(Root);
  Owned.insert(&Root);
  locate(Root, Root.getName());
  // Only the calls that stay indirect are dispatched, since candidates may make false cycles.
  do {
    for (unsigned Round = 0; Round < MaxRounds && flatten(); ++Round)
      ;
  } while (Targets && !std::exchange(Dispatching, true) &&
           any_of(BottomUp, [&](Function *F) { return dispatchIndirectCalls(*F, *Targets); }));
  Owned.remove_if([&](Function *F) { return Visited.contains(F); });
  eraseFunctions(Owned.getArrayRef());
  return SmallVector<Function *>(reverse(BottomUp));
}

Program prepare(const Entry &Root, Mode Direction, function_ref<void(Function &)> ServeRequests,
                Candidates *Targets, Diagnostics &Diags) {
  Substitution Rules(Direction, Diags);
  Program P{Root, Flattener(*Root.F, ServeRequests, Targets, Rules).run()};
  P.Adaptors = Rules.Adaptors;
  returnExceptions(P);
  raiseLaunches(P, Diags);
  for (Function *F : P.Functions) {
    for (Instruction &I : instructions(F))
      if (isRequest(I))
        Diags.error(I, "the function under this request makes the request again, so its order has "
                       "no end; write a function for each order");
    readCapturesOnce(*F);
    finishSimplifying(*F);
  }
  lockAtomics(P.Functions);
  markOrderings(P.Functions);
  for (Function *F : P.Functions)
    if (checkControlFlow(*F, Diags))
      normaliseControlFlow(*F);
  if (Root.IsKernel)
    replaceVariables(P, Diags);
  if (Root.IsReplay)
    removeOutput(P);
  return P;
}

void removeDeadCode(Program &P) {
  SetVector<Function *> Live;
  Live.insert(P.Root.F);
  for (unsigned Next = 0; Next < Live.size(); ++Next) {
    for (BasicBlock &BB : *Live[Next])
      ConstantFoldTerminator(&BB);
    normaliseControlFlow(*Live[Next]);
    for (CallBase *Call : definedCalls(*Live[Next]))
      Live.insert(calleeOf(*Call));
  }
  erase_if(P.Functions, [&](Function *F) { return Live.contains(F); });
  eraseFunctions(P.Functions);
  P.Functions.assign(Live.begin(), Live.end());
}

void stripMadeUpLocations(Function &F) {
  if (F.getSubprogram() && !F.getSubprogram()->getUnit())
    stripDebugInfo(F);
}

} // namespace adpass
