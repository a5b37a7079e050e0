#include "tune/Tune.h"

#include "support/Operations.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

namespace adpass {

static cl::opt<bool> Enabled("adpass-tune", cl::init(true), cl::Hidden,
                             cl::desc("Rearrange the loops of derivatives on the host"));

/// A longer loop gains little from being vectorised, and one with more checks loses it again.
static constexpr unsigned MaxInstructions = 500, MaxChecks = 16;

static LoadInst *findOldValue(Value *V, const StoreInst &Store, unsigned Depth = 8) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !I->hasOneUse() || I->getParent() != Store.getParent() || !Depth)
    return nullptr;
  if (auto *Load = dyn_cast<LoadInst>(I))
    return Load->isSimple() && Load->getOperand(0) == Store.getOperand(1) ? Load : nullptr;
  if (I->getOpcode() != Instruction::FAdd || !I->hasAllowReassoc())
    return nullptr;
  LoadInst *Found = findOldValue(I->getOperand(0), Store, Depth - 1);
  return Found ? Found : findOldValue(I->getOperand(1), Store, Depth - 1);
}

std::optional<Accumulation> Accumulation::endingAt(Instruction &I) {
  auto *Store = dyn_cast<StoreInst>(&I);
  LoadInst *Load = Store && Store->isSimple() ? findOldValue(I.getOperand(0), *Store) : nullptr;
  return Load ? std::optional(Accumulation{Load, Store}) : std::nullopt;
}

bool Accumulation::isTight() const {
  return none_of(make_range(Load->getIterator(), Store->getIterator()),
                 [](const Instruction &I) { return I.mayWriteToMemory(); });
}

bool Accesses::add(BasicBlock &BB) {
  for (Instruction &I : BB)
    if (const std::optional<Accumulation> Sum = Accumulation::endingAt(I)) {
      erase(Plain, Sum->Load);
      Sums.push_back(*Sum);
    } else if (isa<LoadInst, StoreInst>(I) && !I.isAtomic() && !I.isVolatile()) {
      Plain.push_back(&I);
    } else if (I.mayReadOrWriteMemory() || I.mayHaveSideEffects() || isa<AllocaInst>(I)) {
      return false;
    }
  return true;
}

Tuner::Tuner(Function &F)
    : Extents(F), Basic(F.getDataLayout(), F, TLI, AC, &DT), AA(TLI),
      Expander(ADPASS_EXPANDER_ARGS(SE, "tuned")) {
  AA.addAAResult(Basic);
  AA.addAAResult(TypeBased);
}

SmallVector<Loop *> Tuner::simpleLoops() {
  SmallVector<Loop *> Simple;
  for (Loop *L : LI.getLoopsInPreorder())
    if (L->getNumBlocks() == 1 && L->getHeader()->size() <= MaxInstructions && L->getExitBlock() &&
        L->hasDedicatedExits() && !hasDisableAllTransformsHint(L) && tripsOf(*L))
      Simple.push_back(L);
  return Simple;
}

std::optional<int64_t> Tuner::stepOf(Instruction &Access, const Loop &L) {
  const auto *Step =
      dyn_cast_or_null<SCEVConstant>(strideOf(exact(getLoadStorePointerOperand(&Access)), L));
  return Step ? std::optional(Step->getAPInt().getSExtValue()) : std::nullopt;
}

std::optional<Extent> Tuner::extentOver(Instruction &Access, const Loop &L) {
  std::optional<Extent> E = of(Access);
  while (E && E->Over != &L)
    E = widen(*E);
  return E;
}

bool Tuner::commute(Instruction &A, Instruction &B, const Loop &L, Checks &Needed) {
  if ((isa<LoadInst>(A) && isa<LoadInst>(B)) || isRepeatable(A) || isRepeatable(B))
    return true;
  auto Locate = [](Instruction &I) {
    return MemoryLocation::getBeforeOrAfter(getLoadStorePointerOperand(&I), I.getAAMetadata());
  };
  if (!mayAliasAcrossTrips(AA, Locate(A), Locate(B)))
    return true;
  Needed.emplace_back(&A, &B);
  return Needed.size() <= MaxChecks && extentOver(A, L) && extentOver(B, L);
}

Value *Tuner::expand(const SCEV *S, const Loop &L) {
  return Expander.expandCodeFor(S, nullptr, L.getLoopPreheader()->getTerminator());
}

Value *Tuner::passes(const Checks &Needed, const Loop &L) {
  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  auto Ends = [&](Instruction *Access) {
    const Span S =
        emit(*extentOver(*Access, L), B, [&](const SCEV *Part) { return expand(Part, L); });
    Value *LastRow =
        B.CreatePtrAdd(S.Start, B.CreateMul(B.CreateSub(S.Rows, B.getInt64(1)), S.Pitch));
    Value *Descends = B.CreateIsNeg(S.Pitch);
    return std::pair(B.CreateSelect(Descends, LastRow, S.Start),
                     B.CreatePtrAdd(B.CreateSelect(Descends, S.Start, LastRow), S.Bytes));
  };
  Value *All = B.getTrue();
  for (auto [X, Y] : Needed) {
    const auto [Low, High] = Ends(X);
    const auto [OtherLow, OtherHigh] = Ends(Y);
    Value *Below = B.CreateICmpULE(High, OtherLow);
    All = B.CreateAnd(B.CreateOr(Below, B.CreateICmpULE(OtherHigh, Low)), All);
  }
  return All;
}

void keepScalar(BasicBlock &Latch) {
  LLVMContext &Ctx = Latch.getContext();
  MDNode *Plain = MDNode::get(Ctx, MDString::get(Ctx, "llvm.loop.disable_nonforced"));
  Latch.getTerminator()->setMetadata(LLVMContext::MD_loop,
                                     makePostTransformationMetadata(Ctx, nullptr, {}, Plain));
}

BasicBlock &versionLoop(const Loop &L, Value *Condition) {
  BasicBlock *Test = L.getLoopPreheader(), *Latch = L.getLoopLatch(), *Exit = L.getExitBlock();
  BasicBlock *Preheader = Test->splitBasicBlock(Test->getTerminator());
  ValueToValueMapTy Map;
  Map[Preheader] = Test;
  SmallVector<BasicBlock *> Copies;
  for (BasicBlock *BB : L.blocks())
    Map[BB] = Copies.emplace_back(CloneBasicBlock(BB, Map, ".general", BB->getParent()));
  remapInstructionsInBlocks(Copies, Map);
  for (PHINode &Phi : Exit->phis()) {
    Value *Left = Phi.getIncomingValueForBlock(Latch);
    Phi.addIncoming(Map.count(Left) ? &*Map[Left] : Left, cast<BasicBlock>(Map[Latch]));
  }
  ReplaceInstWithInst(Test->getTerminator(),
                      BranchInst::Create(Preheader, Copies.front(), Condition));
  return *cast<BasicBlock>(Map[Latch]);
}

void foldLatches(Function &F) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(F, BackEdges);
  for (const BasicBlock *From : make_first_range(BackEdges)) {
    auto *Latch = const_cast<BasicBlock *>(From);
    BasicBlock *Test = Latch->getSinglePredecessor();
    if (Test && Latch->getSingleSuccessor() && isa<BranchInst>(Test->getTerminator()) &&
        all_of(drop_end(*Latch), [](Instruction &I) {
          return !I.mayReadFromMemory() && isSafeToSpeculativelyExecute(&I);
        })) {
      Test->splice(Test->getTerminator()->getIterator(), Latch, Latch->begin(),
                   Latch->getTerminator()->getIterator());
      TryToSimplifyUncondBranchFromEmptyBlock(Latch);
    }
  }
}

void tuneLoops(Function &F) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(F, BackEdges);
  if (!Enabled || BackEdges.empty() || F.hasOptSize())
    return;
  // An adjoint that is cleared on every trip seems to go round the loop until this has run.
  runPasses(F, "sccp,instsimplify,adce,simplifycfg");
  foldLatches(F);
  std::optional<Tuner> T;
  for (const auto Rewrite :
       {assumeShadows, interchangeLoops, gatherStencils, skipZeroSeeds, separateArrays}) {
    if (!T) {
      runPasses(F, "mem2reg,instsimplify,adce,simplifycfg,loop-simplify,lcssa");
      T.emplace(F);
    }
    if (Rewrite(*T))
      T.reset();
  }
}

} // namespace adpass
