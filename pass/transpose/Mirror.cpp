// Each block's mirror ends by going to the mirror of the block that came before it. Which one that
// was is an ordinary primal value: the counter at a loop's header, the condition that chose between
// the two sides of a diamond, and otherwise a new phi that numbers the predecessors. Stretches with
// no steps in them are skipped, so nothing is remembered about them.

#include "transpose/Mirror.h"

#include "support/Analyses.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace adpass {

namespace {
class Mirror : Analyses {
public:
  Mirror(const LinearFunction &Linear, Sweeps &Out,
         const DenseMap<Instruction *, ForwardCall> &Calls, const Barriers &Threads)
      : Analyses(*Out.Forward), Linear(Linear), Out(Out), F(*Out.Forward), B(F.getContext()),
        Adj(Linear, Out, Calls, Threads, B), Returning(returningBlocks(F)) {}

  BasicBlock *run(function_ref<void(IRBuilderBase &, Adjoints &)> Finish);

private:
  using PhiAdjoints = SmallVector<std::pair<PHINode *, Value *>>;

  void countLoops();
  void collectPairs(ArrayRef<Loop *> Loops, std::vector<LoopPair> &Into);
  bool isIdleSince(BasicBlock &BB, BasicBlock &Dominator) const;
  BasicBlock *createBlock(const Twine &Name);
  BasicBlock *mirrorOf(BasicBlock *BB);
  BasicBlock *edge(BasicBlock *From, BasicBlock &To, const PhiAdjoints &Phis);
  void branchBack(BasicBlock &BB, const PhiAdjoints &Phis);

  const LinearFunction &Linear;
  Sweeps &Out;
  Function &F;
  IRBuilder<> B;
  Adjoints Adj;
  const BlockSet Returning;
  BlockSet Busy; ///< Blocks with something to transpose.
  DenseMap<const Loop *, LoopPair> Pairs;
  DenseMap<BasicBlock *, BasicBlock *> Mirrors;
  SmallVector<BasicBlock *> Pending;
};
} // namespace

/// Gives a counter to each loop that has steps.
void Mirror::countLoops() {
  SCEVExpander Expander(ADPASS_EXPANDER_ARGS(SE, "last"));
  Expander.disableCanonicalMode();
  for (Loop *L : LI.getLoopsInPreorder()) {
    if (none_of(L->blocks(), [&](BasicBlock *BB) { return Busy.contains(BB); }))
      continue;
    BasicBlock *Preheader = L->getLoopPreheader(), *Header = L->getHeader(),
               *Latch = L->getLoopLatch();
    BasicBlock *Exit = *find_if(successors(Latch), [&](BasicBlock *S) { return S != Header; });
    IRBuilder<> Forward(Header, Header->begin());
    PHINode *Counter = Forward.CreatePHI(B.getInt64Ty(), 2, "trip");
    Forward.SetInsertPoint(Latch->getTerminator());
    Counter->addIncoming(B.getInt64(0), Preheader);
    Counter->addIncoming(Forward.CreateAdd(Counter, B.getInt64(1), "", true, true), Latch);

    // A loop that may throw or abort may well do so long before its bound.
    const SCEV *Count = L->getExitingBlock() ? SE.getExitCount(L, Latch) : SE.getCouldNotCompute();
    const bool Counted = !isa<SCEVCouldNotCompute>(Count) &&
                         SE.getTypeSizeInBits(Count->getType()) <= 64 &&
                         Expander.isSafeToExpandAt(Count, Preheader->getTerminator());
    Value *Last;
    if (Counted) {
      Last = Expander.expandCodeFor(SE.getNoopOrZeroExtend(Count, B.getInt64Ty()), B.getInt64Ty(),
                                    Preheader->getTerminator());
    } else {
      PHINode *Final = PHINode::Create(B.getInt64Ty(), 1, "last", Exit->begin());
      Final->addIncoming(Counter, Latch);
      Last = Final;
    }
    Pairs[L] = {Preheader, Header, Latch, Exit, to_vector(L->blocks()), Counter, Last, Counted};
  }
}

void Mirror::collectPairs(ArrayRef<Loop *> Loops, std::vector<LoopPair> &Into) {
  for (const Loop *L : Loops)
    if (auto Found = Pairs.find(L); Found != Pairs.end()) {
      Into.push_back(Found->second);
      collectPairs(L->getSubLoops(), Into.back().Inner);
    }
}

/// Whether no path from \p Dominator to \p BB has a step between them.
bool Mirror::isIdleSince(BasicBlock &BB, BasicBlock &Dominator) const {
  BlockSet Seen{&Dominator};
  SmallVector<BasicBlock *> Open(predecessors(&BB));
  while (!Open.empty())
    if (BasicBlock *Next = Open.pop_back_val(); Seen.insert(Next).second) {
      if (Busy.contains(Next))
        return false;
      append_range(Open, predecessors(Next));
    }
  return true;
}

BasicBlock *Mirror::createBlock(const Twine &Name) {
  return Out.ReverseBlocks.emplace_back(BasicBlock::Create(F.getContext(), Name, Out.Reverse));
}

BasicBlock *Mirror::mirrorOf(BasicBlock *BB) {
  BasicBlock *&Found = Mirrors[BB];
  if (!Found) {
    Found = createBlock("undo." + BB->getName());
    Pending.push_back(BB);
  }
  return Found;
}

/// The mirror of the edge \p From -> \p To, which hands the adjoints of the phis back along it.
BasicBlock *Mirror::edge(BasicBlock *From, BasicBlock &To, const PhiAdjoints &Phis) {
  const IRBuilderBase::InsertPointGuard Guard(B);
  BasicBlock *Edge = createBlock("undo.edge");
  B.SetInsertPoint(Edge);
  for (auto [Phi, Adjoint] : Phis)
    Adj.add(Phi->getIncomingValueForBlock(From), Adjoint);
  Adj.flush();

  const Loop *L = LI.getLoopFor(From);
  if (L && From == L->getLoopLatch()) {
    auto Found = Pairs.find(L);
    if (Found == Pairs.end()) {
      B.CreateBr(mirrorOf(L->getLoopPreheader()));
      return Edge;
    }
    LoopPair &P = Found->second;
    if (&To == P.Header) {
      P.Back = Edge;
      P.ReverseCounter->addIncoming(B.CreateSub(P.ReverseCounter, B.getInt64(1), "", true, true),
                                    Edge);
    } else {
      P.Enter = Edge;
      P.Head = mirrorOf(From);
      P.ReverseCounter = PHINode::Create(B.getInt64Ty(), 2, "trip", P.Head);
      P.ReverseCounter->addIncoming(P.Last, Edge);
    }
  }
  B.CreateBr(mirrorOf(From));
  return Edge;
}

void Mirror::branchBack(BasicBlock &BB, const PhiAdjoints &Phis) {
  auto Choose = [&](Value *Condition, BasicBlock *Then, BasicBlock *Else) {
    BasicBlock *Taken = edge(Then, BB, Phis), *Other = edge(Else, BB, Phis);
    B.CreateCondBr(Condition, Taken, Other);
  };
  if (LI.isLoopHeader(&BB)) {
    LoopPair &P = Pairs.find(LI.getLoopFor(&BB))->second;
    P.Tail = B.GetInsertBlock();
    return Choose(B.CreateIsNull(P.ReverseCounter), P.Preheader, P.Latch);
  }
  const SmallSetVector<BasicBlock *, 2> Preds(pred_begin(&BB), pred_end(&BB));
  BasicBlock *Fork = DT.getNode(&BB)->getIDom()->getBlock();
  if (Preds.size() == 1 || (Phis.empty() && isIdleSince(BB, *Fork))) {
    B.CreateBr(edge(Fork, BB, Phis));
    return;
  }

  if (auto *Branch = dyn_cast<BranchInst>(Fork->getTerminator()); Branch && Preds.size() == 2) {
    auto Leads = [&](unsigned Side, BasicBlock *Pred) {
      BasicBlock *Start = Branch->getSuccessor(Side);
      return Pred == Fork ? Start == &BB : DT.dominates(BasicBlockEdge(Fork, Start), Pred);
    };
    for (const unsigned First : {0, 1})
      if (Leads(0, Preds[First]) && Leads(1, Preds[1 - First]))
        return Choose(Branch->getCondition(), Preds[First], Preds[1 - First]);
  }

  IntegerType *Ty = Preds.size() > 256 ? B.getInt32Ty() : B.getInt8Ty();
  PHINode *Came = PHINode::Create(Ty, pred_size(&BB), "came", BB.begin());
  for (BasicBlock *Pred : predecessors(&BB))
    Came->addIncoming(ConstantInt::get(Ty, find(Preds, Pred) - Preds.begin()), Pred);
  SwitchInst *Switch = B.CreateSwitch(Came, edge(Preds[0], BB, Phis));
  for (unsigned I = 1; I < Preds.size(); ++I)
    Switch->addCase(ConstantInt::get(Ty, I), edge(Preds[I], BB, Phis));
}

BasicBlock *Mirror::run(function_ref<void(IRBuilderBase &, Adjoints &)> Finish) {
  ReturnInst *Return = returnOf(F);
  if (!Return)
    return nullptr;
  for (const auto &[I, S] : Linear.Steps)
    if (hasTranspose(*I, S) && Returning.contains(I->getParent()))
      Busy.insert(I->getParent());
  countLoops();

  BasicBlock *First = mirrorOf(Return->getParent());
  while (!Pending.empty()) {
    BasicBlock &BB = *Pending.pop_back_val();
    B.SetInsertPoint(Mirrors[&BB]);
    B.SetCurrentDebugLocation(BB.getTerminator()->getDebugLoc());
    Adj.transposeBlock(BB);
    PhiAdjoints Phis;
    for (PHINode &Phi : BB.phis())
      if (Value *Adjoint = Linear.Steps.contains(&Phi) ? Adj.take(&Phi) : nullptr)
        Phis.emplace_back(&Phi, Adjoint);
    Adj.flush();
    BB.isEntryBlock() ? Finish(B, Adj) : branchBack(BB, Phis);
  }
  collectPairs(LI.getTopLevelLoops(), Out.Loops);
  return First;
}

BasicBlock *mirror(const LinearFunction &Linear, Sweeps &Out,
                   const DenseMap<Instruction *, ForwardCall> &Calls, const Barriers &Threads,
                   function_ref<void(IRBuilderBase &, Adjoints &)> Finish) {
  return Mirror(Linear, Out, Calls, Threads).run(Finish);
}

} // namespace adpass
