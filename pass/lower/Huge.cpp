// Several of LLVM's passes take time quadratic in the length of a block, or in the loops of a
// function, and a derivative has several times as much of both as its primal.

#include "lower/Lower.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/CycleInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

namespace adpass {

/// A function of more instructions than the first is held to the other limits.
static constexpr unsigned HugeFunction = 2000, LongestBlock = 256, MostLoops = 64;

/// An empty `asm goto` ends a block for good, at no cost.
static void splitLongBlocks(Function &F) {
  for (BasicBlock &BB : F) {
    BasicBlock::iterator Cut = BB.getFirstNonPHIOrDbgOrAlloca();
    for (unsigned I = 0; I < LongestBlock && Cut != BB.end(); ++I)
      ++Cut;
    if (Cut == BB.end())
      continue;
    BasicBlock *Rest = BB.splitBasicBlock(Cut);
    auto *Nothing =
        InlineAsm::get(FunctionType::get(Type::getVoidTy(F.getContext()), false), "", "", true);
    ReplaceInstWithInst(BB.getTerminator(), CallBrInst::Create(Nothing, Rest, {}, {}));
  }
}

/// Makes a function of each innermost loop, if there are too many.
static SmallVector<Function *> outlineLoops(Function &F) {
  const DominatorTree DT(F);
  const LoopInfo LI(DT);
  SmallVector<Loop *, 4> Loops = LI.getLoopsInPreorder();
  erase_if(Loops, [](const Loop *L) { return !L->isInnermost(); });
  SmallVector<Function *> Parts;
  if (Loops.size() <= MostLoops)
    return Parts;
  const CodeExtractorAnalysisCache Cache(F);
  for (const Loop *L : Loops)
    if (Function *Part = CodeExtractor(L->getBlocks()).extractCodeRegion(Cache))
      Parts.emplace_back(Part)->addFnAttr(Attribute::NoInline);
  return Parts;
}

/// The last block outside all loops that comes before every one of \p Accesses.
static BasicBlock *blockBefore(ArrayRef<Instruction *> Accesses, const DominatorTree &DT,
                               const CycleInfo &Cycles) {
  BasicBlock *BB = Accesses.front()->getParent();
  for (Instruction *I : Accesses)
    BB = DT.findNearestCommonDominator(BB, I->getParent());
  while (Cycles.getCycle(BB))
    BB = DT.getNode(BB)->getIDom()->getBlock();
  return BB;
}

void promoteIfHuge(Function &F) {
  if (F.getInstructionCount() <= HugeFunction)
    return;
  const DominatorTree DT(F);
  CycleInfo Cycles;
  Cycles.compute(F);
  SmallVector<StoreInst *> Starts;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Store = dyn_cast<StoreInst>(&I); Store && isa<ConstantFP>(Store->getValueOperand()) &&
                                               Store->getPointerOperand() == Store->getPrevNode())
      Starts.push_back(Store);
  for (StoreInst *Start : Starts) {
    auto *Local = dyn_cast<AllocaInst>(Start->getPointerOperand());
    if (!Local || !isAllocaPromotable(Local) || Local->isUsedByMetadata())
      continue;
    SmallVector<Instruction *> Accesses;
    for (User *U : Local->users())
      if (U != Start)
        Accesses.push_back(cast<Instruction>(U));
    if (Accesses.empty() || !all_of(Accesses, [&](Instruction *I) {
          return isa<LoadInst, StoreInst>(I) && DT.isReachableFromEntry(I->getParent()) &&
                 getLoadStoreType(I) == Local->getAllocatedType();
        }))
      continue;
    if (BasicBlock *BB = blockBefore(Accesses, DT, Cycles); !BB->isEntryBlock())
      Start->moveBefore(*BB, BB->getFirstInsertionPt());
    Accesses.push_back(Start);
    SSAUpdater Values;
    LoadAndStorePromoter(SmallVector<const Instruction *>(Accesses.begin(), Accesses.end()), Values)
        .run(Accesses);
    Local->eraseFromParent();
  }
}

void splitIfHuge(Function &F) {
  if (F.getInstructionCount() <= HugeFunction)
    return;
  // Outlining makes the loops around them innermost.
  for (SmallVector<Function *> Parts; !(Parts = outlineLoops(F)).empty();)
    for (Function *Part : Parts)
      splitIfHuge(*Part);
  splitLongBlocks(F);
}

} // namespace adpass
