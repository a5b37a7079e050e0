#include "checkpoint/Checkpoint.h"

#include "Interface.h"
#include "rules/Library.h"
#include "storage/Report.h"
#include "support/Analyses.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace adpass {

/// The loops to checkpoint, each before those inside it, and how much each may tape first.
using Cuts = SmallVector<std::pair<LoopPair *, uint64_t>>;

static void collect(LoopPair &L, bool Covered, Cuts &Found, Remarks &Said) {
  const uint64_t Budget = memoryBudget();
  const bool HasBudget = Budget != runtime::DefaultBudget;
  if (L.Cut == LoopPair::Always && L.Obstacle) {
    reportObstacle(L, HasBudget && !Covered, Said);
  } else if (L.Cut == LoopPair::Always && L.Previous) {
    // An inner loop only steps in if one trip of the outer one is too much.
    Found.emplace_back(&L, Covered ? Budget / 4 : std::min(Budget / 8, runtime::DefaultAllowance));
    reportAllowance(L, Found.back().second, Said);
    Covered = true;
  }
  for (LoopPair &Inner : L.Inner)
    collect(Inner, Covered, Found, Said);
}

/// Memory with a shadow is kept as long as the tape, so it counts as part of it.
static void chargeAllocations(const Sweeps &S) {
  for (Instruction &I : instructions(S.Forward))
    if (isRuntimeCall(I, "clear_shadow")) {
      IRBuilder<> B(&I);
      callRuntime(B, "budget_charge", {S.ForwardTape, B.CreateShl(I.getOperand(2), 1)});
    }
}

/// The frees whose memory a replay of one of the loops may yet read.
static SmallVector<CallBase *> findEarlyFrees(const Program &P, const Cuts &Found) {
  const Analyses A(*P.Functions.front());
  SmallVector<CallBase *> Frees;
  for (Function *F : P.Functions)
    for (Instruction &I : instructions(F)) {
      const LibraryCall *Known = findLibraryCall(I);
      if (!Known || Known->Does != Role::Free || Known->Memory != Space::Plain || deferredTo(I) ||
          isRuntimeCall(I, ""))
        continue;
      auto IsUnseen = [&](const Value *Object) {
        const auto *Made = dyn_cast<Instruction>(Object);
        const LibraryCall *By = Made ? findLibraryCall(*Made) : nullptr;
        if (!By || By->Does != Role::Allocate)
          return isa<ConstantData>(Object);
        return F != P.Functions.front() || none_of(make_first_range(Found), [&](LoopPair *L) {
                 return A.LI.getLoopFor(L->Header)->contains(Made)
                            ? !A.LI.getLoopFor(L->Header)->contains(&I)
                            : isPotentiallyReachable(Made->getParent(), L->Header, nullptr, &A.DT,
                                                     &A.LI);
               });
      };
      SmallVector<const Value *> Objects;
      getUnderlyingObjects(Known->get(cast<CallBase>(I), Dest), Objects, nullptr, 0);
      if (!all_of(Objects, IsUnseen))
        Frees.push_back(cast<CallBase>(&I));
    }
  return Frees;
}

/// A function that handles no derivatives is given the tape as one more parameter.
static Value *tapeOf(Function &F, DenseMap<Function *, Value *> &Tapes, Program &P) {
  if (Value *Known = Tapes.lookup(&F))
    return Known;
  Function *New = *find(P.Functions, &F) =
      extendSignature(F, F.getReturnType(), PointerType::get(F.getContext(), 0), F.getName());
  Value *Tape = Tapes[New] = New->getArg(F.arg_size());
  moveBody(F, *New);
  while (!F.use_empty()) {
    auto &Call = *cast<CallBase>(F.user_back());
    SmallVector<Value *> Args(Call.args());
    Args.push_back(PoisonValue::get(Tape->getType()));
    CallBase *Longer = createCallLike(Call, New, Args);
    Call.replaceAllUsesWith(Longer);
    Call.eraseFromParent();
    Longer->setArgOperand(F.arg_size(), tapeOf(*Longer->getFunction(), Tapes, P));
  }
  F.eraseFromParent();
  return Tape;
}

/// Makes \p Free wait for the tape, if some loop has turned to checkpoints.
static void postpone(CallBase &Free, Value *Tape) {
  IRBuilder<> B(&Free);
  Instruction *Later, *Now;
  SplitBlockAndInsertIfThenElse(callRuntime(B, "budget_was_spent", Tape, B.getInt1Ty()), &Free,
                                &Later, &Now);
  Free.moveBefore(placeOf(Now));
  B.SetInsertPoint(Later);
  createDefer(B, Tape, Free);
}

/// Keeps the arrays of variable length that \p Root makes outside its loops until it returns.
static void keepStack(Function &Root) {
  const Analyses A(Root);
  for (Instruction &I : make_early_inc_range(instructions(Root)))
    if (const auto *Restore = dyn_cast<IntrinsicInst>(&I);
        Restore && Restore->getIntrinsicID() == Intrinsic::stackrestore &&
        !A.LI.getLoopFor(I.getParent()))
      I.eraseFromParent();
}

/// Only the root's loops are checkpointed, so its callees may break a budget.
static void checkBudget(const Sweeps &Root) {
  ReturnInst *Return = returnOf(*Root.Forward);
  if (!Return || memoryBudget() >= Unlimited || isDevice(*Root.Forward->getParent()))
    return;
  IRBuilder<> B(Return);
  callRuntime(B, "budget_check", {Root.ForwardTape, B.getInt64(memoryBudget())});
}

void addCheckpoints(Program &P, MutableArrayRef<Sweeps> All, Remarks &Said) {
  Sweeps &Root = All.front();
  if (!All.back().isRoot())
    checkBudget(Root);
  Cuts Found;
  for (LoopPair &L : Root.Loops)
    collect(L, false, Found, Said);
  if (Found.empty())
    return;
  for_each(All, chargeAllocations);
  keepStack(*Root.Forward);
  const SmallVector<CallBase *> Frees = findEarlyFrees(P, Found);
  DenseMap<Function *, Value *> Tapes;
  for (const Sweeps &S : All)
    Tapes[S.Forward] = S.ForwardTape;
  const size_t Originals = P.Functions.size();
  Instrumenter Copies(P);
  for (auto [L, Allowance] : Found) {
    Function *Stretch = P.Functions.emplace_back(outlineStretch(Root, *L, Allowance));
    Copies.run(*Stretch, Stretch->getArg(0));
  }
  for (Function *F : drop_begin(P.Functions, Originals))
    Tapes[F] = F->getArg(F->arg_size() - 1);
  for (CallBase *Free : Frees)
    postpone(*Free, tapeOf(*Free->getFunction(), Tapes, P));
}

void removeCheckpoints(Function &F) {
  bool Changed = false;
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isRuntimeCall(I, "budget_")) {
      if (!I.use_empty())
        I.replaceAllUsesWith(Constant::getNullValue(I.getType()));
      I.eraseFromParent();
      Changed = true;
    }
  if (Changed)
    runPasses(F, "instsimplify,simplifycfg");
}

} // namespace adpass
