// A loop with several exits would, reversed, have several entries. So every `break`, `goto` and
// `return` is sent through the latch, which passes on the way that it wanted to go:
//
//   body:   br %stop, %out, %next           body:   br %stop, %latch, %next
//   next:   br %more, %header, %done   =>   next:   br %more, %latch, %latch.done
//                                           latch:  %way = phi [1, %body], [0, %next], [2, ...]
//                                                   br (%way == 0), %header, %exit
//                                           exit:   switch %way, [1, %out], [2, %done]
//
// Exits that end in a throw or an abort are left alone, since no reverse sweep follows them.

#include "prepare/Loops.h"

#include "support/Analyses.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

namespace adpass {

using namespace PatternMatch;

static constexpr uint64_t MaxUnrolledTrips = 32, MaxUnrolledSize = 512;

Instruction *inductionStep(PHINode &Phi, const BasicBlock &Latch,
                           function_ref<bool(const BasicBlock *)> InLoop) {
  auto *Step = dyn_cast<Instruction>(Phi.getIncomingValueForBlock(&Latch));
  if (!Step || Step->getNumOperands() != 2 || Step->getOperand(0) != &Phi ||
      !isa<AddOperator, SubOperator, GetElementPtrInst>(Step))
    return nullptr;
  const auto *Amount = dyn_cast<Instruction>(Step->getOperand(1));
  return Amount && InLoop(Amount->getParent()) ? nullptr : Step;
}

namespace {
/// An edge to be sent through the new latch. Its source has no other successor.
struct Way {
  BasicBlock *From, *To;
};
} // namespace

/// Gives the edge from \p From to \p To a block of its own.
static Way isolate(BasicBlock *From, BasicBlock *To) {
  if (!To->isLandingPad())
    return {SplitBlockPredecessors(To, From, ".edge"), To};
  // The new block takes over the landing pad, whose value is then passed on like any other.
  SmallVector<BasicBlock *, 2> Pads;
  SplitLandingPadPredecessors(To, From, ".edge", ".rest", Pads);
  BasicBlock *Pad = Pads[0];
  if (Pads.size() == 1) {
    Instruction *Landing = Pad->getLandingPadInst();
    PHINode *Phi = PHINode::Create(Landing->getType(), 1, "", To->begin());
    Landing->replaceAllUsesWith(Phi);
    Phi->addIncoming(Landing, Pad);
  }
  return {Pad, To};
}

static void leaveThroughLatch(Loop &L, ArrayRef<Loop::Edge> Exits) {
  BasicBlock *Header = L.getHeader(), *OldLatch = L.getLoopLatch();
  MDNode *Hints = OldLatch->getTerminator()->getMetadata(LLVMContext::MD_loop);
  OldLatch->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
  SmallVector<Way> Ways{isolate(OldLatch, Header)};
  // Splitting a shared landing pad moves its other edges, so an invoke is asked where it goes now.
  for (auto [From, To] : Exits) {
    auto *Invoke = dyn_cast<InvokeInst>(From->getTerminator());
    Ways.push_back(isolate(From, Invoke ? Invoke->getUnwindDest() : To));
  }

  IRBuilder<> B(OldLatch->getTerminator());
  auto *Latch = BasicBlock::Create(B.getContext(), "latch", Header->getParent());
  auto *Exit = BasicBlock::Create(B.getContext(), "exit", Header->getParent());
  B.SetInsertPoint(Latch);
  PHINode *Taken = B.CreatePHI(Ways.size() > 256 ? B.getInt32Ty() : B.getInt8Ty(), Ways.size());
  auto Number = [&](size_t I) { return cast<ConstantInt>(ConstantInt::get(Taken->getType(), I)); };
  auto *Dispatch = SwitchInst::Create(Taken, Exit, Ways.size(), Exit);
  for (auto [I, W] : enumerate(Ways)) {
    Taken->addIncoming(Number(I), W.From);
    W.From->getTerminator()->setSuccessor(0, Latch);
    BasicBlock *Source = Latch;
    if (I) {
      Source = BasicBlock::Create(B.getContext(), "way", Header->getParent());
      BranchInst::Create(W.To, Source);
      I == 1 ? Dispatch->setDefaultDest(Source) : Dispatch->addCase(Number(I), Source);
    }
    for (PHINode &Phi : W.To->phis()) {
      Value *Passed;
      // An induction variable stays one if its step is taken again in the latch.
      auto InLoop = [&](const BasicBlock *BB) { return L.contains(BB); };
      if (Instruction *Step = I ? nullptr : inductionStep(Phi, *W.From, InLoop)) {
        Passed = B.Insert(Step->clone());
      } else {
        auto *Merged = PHINode::Create(Phi.getType(), Ways.size(), "", Latch->begin());
        for (const Way &Other : Ways)
          Merged->addIncoming(Other.From == W.From ? Phi.getIncomingValueForBlock(W.From)
                              : I ? static_cast<Value *>(Constant::getNullValue(Phi.getType()))
                                  : &Phi,
                              Other.From);
        Passed = Merged;
      }
      Phi.setIncomingValueForBlock(W.From, Passed);
      Phi.replaceIncomingBlockWith(W.From, Source);
    }
  }
  B.CreateCondBr(B.CreateIsNull(Taken), Header, Exit)->setMetadata(LLVMContext::MD_loop, Hints);
}

/// Mends the loops that aren't in form, apart from those around one that it mends.
static bool mendInnermostLoops(Function &F) {
  const DominatorTree DT(F);
  LoopInfo LI(DT);
  const BlockSet Returning = returningBlocks(F);
  SmallPtrSet<Loop *, 4> Stale;
  bool Changed = false;
  const SmallVector<Loop *, 4> Loops = LI.getLoopsInPreorder();
  for (Loop *L : reverse(Loops)) {
    SmallVector<Loop::Edge> Edges, Exits;
    if (!Stale.contains(L))
      L->getExitEdges(Edges);
    for (const Loop::Edge &E : Edges)
      if (Returning.contains(E.second) && !is_contained(Exits, E))
        Exits.push_back(E);
    if (Exits.empty() || (Exits.size() == 1 && Exits[0].first == L->getLoopLatch() &&
                          isa<BranchInst>(Exits[0].first->getTerminator())))
      continue;
    leaveThroughLatch(*L, Exits);
    Changed = true;
    for (Loop *Outer = L; Outer; Outer = Outer->getParentLoop())
      Stale.insert(Outer);
  }
  return Changed;
}

/// Gives a step of its own to each integer that counts in a roundabout way, such as by taking last
/// trip's value of another. It then needs no storage.
static void exposeInductions(Function &F) {
  Analyses A(F);
  for (Loop *L : A.LI.getLoopsInPreorder())
    for (PHINode &Phi : L->getHeader()->phis()) {
      BasicBlock *Latch = L->getLoopLatch();
      if (!Phi.getType()->isIntegerTy() ||
          inductionStep(Phi, *Latch, [&](const BasicBlock *BB) { return L->contains(BB); }))
        continue;
      const auto *Count = dyn_cast<SCEVAddRecExpr>(A.SE.getSCEV(&Phi));
      if (Count && Count->getLoop() == L)
        if (const auto *Step = dyn_cast<SCEVConstant>(Count->getStepRecurrence(A.SE)))
          Phi.setIncomingValueForBlock(
              Latch, IRBuilder<>(Latch->getTerminator())
                         .CreateAdd(&Phi, Step->getValue(), "", false, Count->hasNoSignedWrap()));
    }
}

void unrollShortLoops(Function &F) {
  Analyses A(F);
  const TargetTransformInfo TTI(F.getDataLayout());
  OptimizationRemarkEmitter Quiet(&F, nullptr);
  for (Loop *L : A.LI.getLoopsInPreorder()) {
    if (!L->isInnermost() || !L->isLCSSAForm(A.DT) || hasUnrollTransformation(L) != TM_Unspecified)
      continue;
    UnrollLoopOptions Options{};
    const uint64_t Trips = Options.Count = A.SE.getSmallConstantMaxTripCount(L);
    uint64_t Size = 0;
    for (const BasicBlock *BB : L->blocks())
      Size += BB->size();
    if (Trips && Trips <= MaxUnrolledTrips && Trips * Size <= MaxUnrolledSize)
      UnrollLoop(L, Options, &A.LI, &A.SE, &A.DT, &A.AC, &TTI, &Quiet, true);
  }
}

static bool isIrreducible(Function &F) {
  const DominatorTree DT(F);
  ReversePostOrderTraversal<const Function *> Order(&F);
  return containsIrreducibleCFG<const BasicBlock *>(Order, LoopInfo(DT));
}

bool checkControlFlow(Function &F, Diagnostics &Diags) {
  EliminateUnreachableBlocks(F);
  const bool Irreducible = isIrreducible(F);
  for (BasicBlock &BB : F) {
    Instruction *Last = BB.getTerminator();
    if (!isa<BranchInst, SwitchInst, InvokeInst, ReturnInst, ResumeInst, UnreachableInst>(Last))
      Diags.error(*Last, "computed and assembly gotos can't be differentiated; use a switch");
    else if (Irreducible && BB.isLandingPad())
      Diags.error(BB.front(), "a goto into a loop can't be differentiated in a function that "
                              "handles exceptions; move the loop into its own noexcept function");
    else
      continue;
    return false;
  }
  return true;
}

void normaliseControlFlow(Function &F) {
  EliminateUnreachableBlocks(F);
  for (BasicBlock &BB : F)
    if (auto *Invoke = dyn_cast<InvokeInst>(BB.getTerminator()))
      SplitBlockPredecessors(Invoke->getNormalDest(), &BB, ".returned");
  // Scalar evolution can't count a loop that tests `!(it == end)`.
  for (BasicBlock &BB : F)
    if (Value *Opposite;
        match(BB.getTerminator(), m_Br(m_Not(m_Value(Opposite)), m_BasicBlock(), m_BasicBlock()))) {
      cast<BranchInst>(BB.getTerminator())->setCondition(Opposite);
      cast<BranchInst>(BB.getTerminator())->swapSuccessors();
    }
  if (isIrreducible(F))
    runPasses(F, "lower-switch,fix-irreducible");
  do
    runPasses(F, "mergereturn,loop-simplify,lcssa");
  while (mendInnermostLoops(F));
  exposeInductions(F);
}

} // namespace adpass
