#include "prepare/Dispatch.h"

#include "prepare/Bodies.h"
#include "requests/Registrations.h"
#include "requests/Request.h"
#include "rules/Library.h"
#include "support/Operations.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"

namespace adpass {

static constexpr StringLiteral Rejections = "adpass.rejections", Undecided = "adpass.undecided";

/// Where the \p Entry of a virtual table lies, in bytes from where objects point.
static int64_t slotOf(const Use &Entry) {
  const User &Table = *Entry.getUser();
  const Use *First = find_if(Table.operands(), [](const Value *V) {
    return isa<Function>(V->stripPointerCastsAndAliases());
  });
  return (&Entry - First) * static_cast<int64_t>(sizeof(void *));
}

static bool isVirtualTable(const User &U) {
  if (isa<GlobalVariable>(U))
    return U.getName().starts_with("_ZTV") || U.getName().starts_with("_ZTC");
  return isa<ConstantAggregate>(U) &&
         any_of(U.users(), [](const User *Outer) { return isVirtualTable(*Outer); });
}

/// Whether \p U is a part of a registration or an annotation, which the program doesn't call
/// through.
static bool isForPlugin(const User &U) {
  if (const auto *G = dyn_cast<GlobalVariable>(&U))
    return isRegistration(*G) || G->getSection() == "llvm.metadata";
  return isa<ConstantAggregate>(U) &&
         all_of(U.users(), [](const User *Outer) { return isForPlugin(*Outer); });
}

/// Whether the address that \p Taken yields may be the one that \p Call goes to.
static bool mayReach(const Use &Taken, const CallBase &Call) {
  const User *By = Taken.getUser();
  if (const auto *Other = dyn_cast<CallBase>(By))
    return !Other->isCallee(&Taken) && !isRuntimeCall(*Other, "") &&
           !(isRequest(*Other) && Taken == Other->getArgOperand(0));
  if (isa<GlobalAlias>(By))
    return any_of(By->uses(), [&](const Use &U) { return mayReach(U, Call); });
  const auto *Load = dyn_cast<LoadInst>(Call.getCalledOperand());
  if (!isVirtualTable(*By))
    return !isa<ICmpInst>(By) && !isForPlugin(*By);
  // A library need not export what its virtual tables name.
  if (const bool Defined = !cast<GlobalValue>(Taken)->isDeclaration(); !Load || !Defined)
    return Defined;
  int64_t Offset = 0;
  const Value *Table =
      GetPointerBaseWithConstantOffset(Load->getPointerOperand(), Offset, Call.getDataLayout());
  return isa<LoadInst>(Table) ? Offset == slotOf(Taken) : !isa<Argument, AllocaInst>(Table);
}

/// Adds the functions that \p V is or holds, and says whether it can be no other.
static bool collectFunctions(const Value *V, SmallPtrSetImpl<const Value *> &Found) {
  SmallVector<const Value *> Sources;
  getUnderlyingObjects(V, Sources);
  return all_of(Sources, [&](const Value *Source) {
    if (const auto *Load = dyn_cast<LoadInst>(Source)) {
      const auto *Table = dyn_cast<GlobalVariable>(getUnderlyingObject(Load->getPointerOperand()));
      return Table && Table->isConstant() && Table->hasDefinitiveInitializer() &&
             collectFunctions(Table->getInitializer(), Found);
    }
    if (const auto *Parts = dyn_cast<ConstantAggregate>(Source))
      return all_of(Parts->operands(), [&](Value *Part) { return collectFunctions(Part, Found); });
    Found.insert(Source);
    return isa<Constant>(Source);
  });
}

/// Whether a call like \p Call to \p F would have a rule or a body.
static bool isKnown(Function &F, CallBase &Call) {
  Value *Pointer = Call.getCalledOperand();
  Call.setCalledOperand(&F);
  const CallKind Kind = classify(Call);
  Call.setCalledOperand(Pointer);
  return Kind != CallKind::Opaque || hasBody(F.getName()) || (F.isVarArg() && !F.isDeclaration());
}

/// Whether \p Call is a virtual call of what() on an exception that has just been caught.
static bool asksWhat(const CallBase &Call) {
  using namespace PatternMatch;
  constexpr int64_t Slot = 2 * sizeof(void *);
  const auto *Caught = Call.arg_size() == 1 ? dyn_cast<CallBase>(Call.getArgOperand(0)) : nullptr;
  Value *Entry;
  int64_t Offset = 0;
  return Caught && Caught->getCalledOperand()->getName() == "__cxa_begin_catch" &&
         Call.getType()->isPointerTy() && match(Call.getCalledOperand(), m_Load(m_Value(Entry))) &&
         GetPointerBaseWithConstantOffset(Entry, Offset, Call.getDataLayout()) && Offset == Slot;
}

static void dispatch(CallBase &Call, Candidates &All) {
  SmallPtrSet<const Value *, 8> Listed;
  const bool Closed = collectFunctions(Call.getCalledOperand(), Listed);
  SmallVector<Function *> Targets;
  std::string Why;
  for (Function &F : *Call.getModule()) {
    if (F.getFunctionType() != Call.getFunctionType() ||
        !(Closed ? Listed.contains(&F)
                 : any_of(F.uses(), [&](const Use &U) { return mayReach(U, Call); })))
      continue;
    if (const auto Found = All.Rejected.find(&F); Found != All.Rejected.end())
      Why += "\n  note: if it calls " + quote(F) + ": " + Found->second;
    else if (isKnown(F, Call))
      Targets.push_back(&F);
    else
      Why += "\n  note: " + quote(F) + " has no body in this file";
  }
  for (Function *F : Targets) {
    const BasicBlock *Taken = promoteCallWithIfThenElse(Call, F).getParent();
    Value *Test = cast<BranchInst>(Taken->getSinglePredecessor()->getTerminator())->getCondition();
    if (auto *I = dyn_cast<Instruction>(Test))
      I->setMetadata(Undecided, MDNode::get(Call.getContext(), {}));
    All.Tried[F->getName()] = F;
  }
  Call.addFnAttr(Attribute::get(Call.getContext(), Rejections, Why));
  if (asksWhat(Call))
    Call.addFnAttr(Attribute::get(Call.getContext(), InactiveCall));
  else if (!Targets.empty())
    Call.addFnAttr(Attribute::get(Call.getContext(), Undecided));
}

bool dispatchIndirectCalls(Function &F, Candidates &All) {
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I);
        Call && Call->isIndirectCall() && !Call->hasFnAttr(Rejections))
      Calls.push_back(Call);
  for (CallBase *Call : Calls)
    dispatch(*Call, All);
  return !Calls.empty();
}

bool isUndecided(const CallBase &Call) { return !calleeOf(Call) && Call.hasFnAttr(Undecided); }

const Function *candidateOf(const Instruction &I) {
  return isa<ICmpInst>(I) && I.hasMetadata(Undecided) ? dyn_cast<Function>(I.getOperand(1))
                                                      : nullptr;
}

StringRef rejectionsAt(const CallBase &Call) {
  return Call.getFnAttr(Rejections).getValueAsString();
}

void decideFallback(CallBase &Call, bool Stops) {
  if (!Stops)
    return Call.removeFnAttr(Undecided);
  IRBuilder<> B(&Call);
  CallInst *Stop =
      callRuntime(B, "fail",
                  B.CreateGlobalString("an indirect or virtual call" + positionOf(Call) +
                                       " passes active data to a function that has no derivative; "
                                       "define it in the file of the request, or use -flto" +
                                       rejectionsAt(Call).str()));
  Stop->setDoesNotReturn();
  // The edges stay, so the loops keep their form.
  if (isa<InvokeInst>(Call))
    createCallLike(Call, getOrInsertDeclaration(Call.getModule(), Intrinsic::donothing), {});
  if (!Call.use_empty())
    Call.replaceAllUsesWith(Constant::getNullValue(Call.getType()));
  Call.eraseFromParent();
}

} // namespace adpass
