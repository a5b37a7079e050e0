#include "transpose/Barriers.h"

#include "support/Operations.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace adpass {

using namespace PatternMatch;

Barriers::Barriers(const LinearFunction &L) {
  for (const auto &[I, S] : L.orderedSteps()) {
    if (S.Kind != Step::Order || findLibraryCall(*I)->Does != Role::Barrier)
      continue;
    if (match(I, m_Intrinsic<Intrinsic::nvvm_bar_warp_sync>(m_AllOnes())))
      OfWarp.push_back(cast<CallBase>(I));
    else if (calleeOf(cast<CallBase>(*I))->getName().ends_with(".all"))
      OfBlock.push_back(cast<CallBase>(I));
  }
  // The turn is found by a vote at a barrier, so the program's own votes rule it out.
  if (OfBlock.empty() || any_of(OfBlock, [](const CallBase *Barrier) {
        return !Barrier->getType()->isVoidTy() || !match(Barrier->getArgOperand(0), m_Zero());
      }))
    return;
  const DominatorTree DT(*L.F);
  const PostDominatorTree PDT(*L.F);
  const LoopInfo LI(DT);
  MayLeaveEarly = any_of(OfBlock, [&](const CallBase *Barrier) {
    const BasicBlock *First = OfBlock[0]->getParent(), *BB = Barrier->getParent();
    return LI.getLoopFor(BB) || !DT.dominates(First, BB) || !PDT.dominates(BB, First);
  });
}

static void vote(IRBuilderBase &B, bool GoesOn) {
  callRuntime(B, "barrier_vote", B.getInt32(GoesOn), B.getInt32Ty())->setConvergent();
}

void Barriers::transpose(IRBuilderBase &B, CallBase &Barrier) const {
  if (is_contained(OfBlock, &Barrier) && MayLeaveEarly)
    vote(B, false);
  else if (is_contained(OfBlock, &Barrier) && !Barrier.getType()->isVoidTy())
    B.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_all, Barrier.getArgOperand(0));
  else
    B.Insert(Barrier.clone());
}

void Barriers::finish(Instruction &Turn, Sweeps &Out) const {
  IRBuilder<> B(&Turn);
  auto Track = [&](ArrayRef<CallBase *> Kind) {
    AllocaInst *Passed = createLocal(B, B.getInt1Ty(), "passed");
    new StoreInst(B.getFalse(), Passed, after(*Passed));
    for (CallBase *Barrier : Kind)
      new StoreInst(B.getTrue(), Passed, Barrier->getIterator());
    return Passed;
  };
  auto EndWith = [&](Value *Passed, Intrinsic::ID Barrier, int Operand) {
    Instruction *Return = returnOf(*Out.Reverse);
    B.SetInsertPoint(Return);
    B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateLoad(B.getInt1Ty(), Passed), Return, false));
    B.CreateIntrinsic(Barrier, B.getInt32(Operand));
    Out.ReverseBlocks.append({B.GetInsertBlock(), Return->getParent()});
  };
  if (!OfWarp.empty())
    EndWith(Track(OfWarp), Intrinsic::nvvm_bar_warp_sync, -1);
  if (OfBlock.empty())
    return;
  Value *Passed = Track(OfBlock);
  EndWith(Passed, Intrinsic::nvvm_barrier_cta_sync_all, 0);
  if (!MayLeaveEarly)
    return;
  B.SetInsertPoint(&Turn);
  Value *Waits = B.CreateZExt(B.CreateLoad(B.getInt1Ty(), Passed), B.getInt32Ty());
  callRuntime(B, "barrier_turn", Waits)->setConvergent();
  for (CallBase *Barrier : OfBlock) {
    B.SetInsertPoint(Barrier);
    vote(B, true);
    Barrier->eraseFromParent();
  }
}

} // namespace adpass
