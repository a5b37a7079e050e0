#include "transpose/Barriers.h"

#include "analyse/Agreement.h"
#include "prepare/Bodies.h"
#include "support/Operations.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace adpass {

using namespace PatternMatch;
using runtime::Meeting;

static bool mayNeedWholeWarp(Instruction &I) {
  const Use *Mask = laneMaskOf(I);
  return Mask && (!isa<Constant>(*Mask) || match(Mask->get(), m_AllOnes()));
}

static bool isWarpBarrier(const CallBase *Call) {
  return Call->getIntrinsicID() == Intrinsic::nvvm_bar_warp_sync;
}

/// Whether \p Call is a barrier of the block, or one that certainly is of the whole warp.
static bool isWholeBarrier(CallBase *Call) {
  return !laneMaskOf(*Call) || (isWarpBarrier(Call) && isa<Constant>(*laneMaskOf(*Call)));
}

Barriers::Barriers(const LinearFunction &L, const Entry *Root) {
  for (Instruction &I : instructions(L.F)) {
    const auto Found = L.Steps.find(&I);
    const bool Orders = Found != L.Steps.end() && Found->second.Kind == Step::Order;
    if (mayNeedWholeWarp(I) && (Orders || Found == L.Steps.end()))
      OfWarp.push_back(cast<CallBase>(&I));
    else if (Orders && isBlockBarrier(I))
      OfBlock.push_back(cast<CallBase>(&I));
  }
  Counts = any_of(OfBlock, [](const CallBase *Barrier) { return !Barrier->getType()->isVoidTy(); });
  const bool Undone = !OfBlock.empty() || L.has(Step::Shuffle) || any_of(OfWarp, isWarpBarrier);
  const auto All = to_vector(concat<CallBase *>(OfBlock, OfWarp));
  if (!Root || !Undone)
    return;
  const DominatorTree DT(*L.F);
  const PostDominatorTree PDT(*L.F);
  const LoopInfo LI(DT);
  // A thread that leaves before any shuffle has nothing to wait for. One that leaves before a
  // barrier has, since the others may go on to use what it wrote.
  MayLeaveEarly = any_of(All, [&](CallBase *Call) {
    const BasicBlock *One = isWholeBarrier(Call) ? &L.F->getEntryBlock() : All[0]->getParent();
    const BasicBlock *Other = Call->getParent();
    if (!DT.dominates(One, Other))
      std::swap(One, Other);
    return LI.getLoopFor(Call->getParent()) || !DT.dominates(One, Other) ||
           !PDT.dominates(Other, One);
  });
  if (MayLeaveEarly)
    MayLeaveEarly = !isReachedTogether(
        map_to_vector(All, [](CallBase *Call) { return Call->getParent(); }), *Root);
}

static Value *callBody(IRBuilderBase &B, const Twine &Name, ArrayRef<Value *> Args, Type *Result) {
  CallInst *Call = callRuntime(B, "body_" + Name, Args, Result);
  Call->setConvergent();
  return Call;
}

static Value *announce(IRBuilderBase &B, Value *Mask, Meeting Next) {
  return callBody(B, "announce", {Mask, B.getInt32(to_underlying(Next))}, B.getInt32Ty());
}

/// Leaves the lanes that have returned out of \p I.
static void announce(Instruction &I, Meeting Next) {
  IRBuilder<> B(&I);
  laneMaskOf(I)->set(announce(B, *laneMaskOf(I), Next));
}

void Barriers::transpose(IRBuilderBase &B, CallBase &Barrier) const {
  if (!is_contained(OfBlock, &Barrier)) {
    Instruction *Same = B.Insert(Barrier.clone());
    if (MayLeaveEarly && mayNeedWholeWarp(*Same))
      announce(*Same, Meeting::OfWarp);
    return;
  }
  if (!MayLeaveEarly)
    return createJointBarrier(B, Barrier.getArgOperand(0));
  if (!OfWarp.empty())
    announce(B, B.getInt32(-1), Meeting::OfBlock);
  B.CreateIntrinsic(BlockBarriers[0][0], {}, B.getInt32(0));
}

void Barriers::pair(Instruction &Step, Instruction &Reverse) const {
  if (!MayLeaveEarly || !mayNeedWholeWarp(Step))
    return;
  announce(Step, Meeting::OfWarp);
  announce(Reverse, Meeting::OfWarp);
}

/// Replaces the forward \p Barrier with rounds that those who have returned can join.
void Barriers::meet(IRBuilderBase &B, CallBase &Barrier, Value *Total) const {
  auto Round = [&](Value *Vote) {
    return callBody(B, "meet", {Total, B.CreateZExt(Vote, B.getInt32Ty())}, B.getInt32Ty());
  };
  B.SetInsertPoint(&Barrier);
  if (!OfWarp.empty())
    announce(B, B.getInt32(-1), Meeting::OfBlock);
  Value *Going = Round(B.getTrue());
  const bool Votes = !Barrier.getType()->isVoidTy();
  Value *Count = Counts ? Round(Votes ? Barrier.getArgOperand(1) : B.getFalse()) : nullptr;
  if (Votes)
    Barrier.replaceAllUsesWith(Barrier.getType() == B.getInt32Ty() ? Count
                               : calleeOf(Barrier)->getName().contains(".and.")
                                   ? B.CreateICmpEQ(Count, Going)
                                   : B.CreateIsNotNull(Count));
  Barrier.eraseFromParent();
}

void Barriers::finish(Instruction &Turn, Sweeps &Out) const {
  IRBuilder<> B(&Turn);
  // Whether some of the calls need the whole warp. For a shuffle, or a mask that is computed, that
  // is known only once the thread has been to one.
  auto Track = [&](auto Calls) {
    AllocaInst *Passed = createLocal(B, B.getInt1Ty(), "passed");
    new StoreInst(B.getInt1(any_of(Calls, isWholeBarrier)), Passed, after(*Passed));
    for (CallBase *Call : Calls) {
      IRBuilder<> At(Call);
      Value *Whole = At.CreateICmpEQ(*laneMaskOf(*Call), At.getInt32(-1));
      At.CreateStore(At.CreateOr(At.CreateLoad(At.getInt1Ty(), Passed), Whole), Passed);
    }
    return B.CreateLoad(B.getInt1Ty(), Passed);
  };
  Instruction *Return = returnOf(*Out.Reverse);
  B.SetInsertPoint(Return);
  if (!OfBlock.empty()) {
    createJointBarrier(B, B.getInt32(0));
  } else if (any_of(OfWarp, isWarpBarrier)) {
    Value *Passed = Track(make_filter_range(OfWarp, isWarpBarrier));
    B.SetInsertPoint(SplitBlockAndInsertIfThen(Passed, Return, false));
    B.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {}, B.getInt32(-1));
    Out.ReverseBlocks.append({B.GetInsertBlock(), Return->getParent()});
  }
  Out.LeavesEarly = MayLeaveEarly;
  if (!MayLeaveEarly)
    return;

  B.SetInsertPoint(&Turn);
  Value *InWarp =
      OfBlock.empty() ? static_cast<Value *>(Track(OfWarp)) : B.getInt1(!OfWarp.empty());
  // Each derivative counts for itself, since the rounds of an outer one fall within those of an
  // inner.
  Value *Total = B.CreateAddrSpaceCast(
      createSharedVariable(*Turn.getModule(), B.getInt32Ty(), "adpass_votes"), B.getPtrTy());
  callBody(B, "turn",
           {Total, B.getInt32(!OfBlock.empty()), B.CreateZExt(InWarp, B.getInt32Ty()),
            B.getInt32(Counts)},
           nullptr);
  for (CallBase *Call : OfWarp)
    announce(*Call, isWarpBarrier(Call) ? Meeting::OfWarp : Meeting::OneWay);
  for (CallBase *Barrier : OfBlock)
    meet(B, *Barrier, Total);
  linkBodies(*Out.Forward);
}

} // namespace adpass
