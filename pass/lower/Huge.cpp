// Several of LLVM's passes take time quadratic in the length of a block, or in the loops of a
// function, and a derivative has several times as much of both as its primal.

#include "lower/Lower.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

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
