// The reverse of a stencil scatters, so each trip waits for the one before. What is meant for a
// cell that a later trip comes to is carried there in a register instead:
//
//   for i: du[i] += a(i)              for i: du[i] += a(i) + carried
//          du[i + 1] += b(i)    =>           carried = b(i)
//                                     du[n] += carried
//
// The vectoriser makes a shuffle of that, and no amount is computed twice.

#include "support/Operations.h"
#include "tune/Tune.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace adpass {

static constexpr int64_t MaxWidth = 8;

namespace {
struct Stencil {
  int64_t Step;
  /// Each with the number of trips by which it is ahead of the first.
  SmallVector<std::pair<int64_t, Accumulation>> Sums;
};

struct Plan {
  Loop *L;
  SmallVector<Stencil> Stencils;
  Value *Safe;
};
} // namespace

static SmallVector<Stencil> findStencils(Tuner &T, const Loop &L, SmallVector<Accumulation> Rest) {
  SmallVector<Stencil> Found;
  while (!Rest.empty()) {
    const Accumulation First = Rest.pop_back_val();
    Stencil S{T.stepOf(*First.Store, L).value_or(0), {{0, First}}};
    erase_if(Rest, [&](const Accumulation &Other) {
      const auto Distance = T.SE.computeConstantDifference(T.exact(Other.Load->getOperand(0)),
                                                           T.exact(First.Load->getOperand(0)));
      if (!S.Step || !Distance || Other.Load->getType() != First.Load->getType() ||
          Distance->srem(S.Step) || Distance->abs().ugt(MaxWidth * std::abs(S.Step)))
        return false;
      S.Sums.emplace_back(Distance->getSExtValue() / S.Step, Other);
      return true;
    });
    stable_sort(S.Sums, less_first());
    const int64_t Hindmost = S.Sums.front().first;
    for (int64_t &Ahead : make_first_range(S.Sums))
      Ahead -= Hindmost;
    if (S.Sums.back().first)
      Found.push_back(S);
  }
  return Found;
}

static void add(IRBuilderBase &B, Value *Pointer, Value *Amount, Align Alignment) {
  Value *Old = B.CreateAlignedLoad(Amount->getType(), Pointer, Alignment);
  B.CreateAlignedStore(createSum(B, Old, Amount), Pointer, Alignment);
}

static void gather(const Stencil &S, BasicBlock &Body, BasicBlock &Before, BasicBlock &After) {
  Value *Cell = S.Sums.front().second.Load->getPointerOperand();
  Value *Zero = ConstantFP::getZero(S.Sums.front().second.Load->getType());
  const Align Alignment = commonAlignment(S.Sums.front().second.Load->getAlign(), std::abs(S.Step));
  IRBuilder<> B(Body.getTerminator()), End(After.getTerminator());
  Value *Due = Zero;
  for (int64_t Ahead = S.Sums.back().first;; --Ahead) {
    for (auto [Distance, Sum] : S.Sums)
      if (Distance == Ahead) {
        Sum.Load->replaceAllUsesWith(Zero);
        Due = createSum(B, Sum.Store->getValueOperand(), Due);
        Sum.Load->eraseFromParent();
        Sum.Store->eraseFromParent();
      }
    if (!Ahead)
      return add(B, Cell, Due, Alignment);
    add(End, byteOffset(End, Cell, Ahead * S.Step), Due, Alignment);
    PHINode *Carried = PHINode::Create(Zero->getType(), 2, "carried", Body.begin());
    Carried->addIncoming(Zero, &Before);
    Carried->addIncoming(Due, &Body);
    Due = Carried;
  }
}

bool gatherStencils(Tuner &T) {
  SmallVector<Plan> Plans;
  for (Loop *L : T.simpleLoops()) {
    Accesses All;
    if (!All.add(*L->getHeader()) || !all_of(All.Sums, std::mem_fn(&Accumulation::isTight)))
      continue;
    const SmallVector<Stencil> Found = findStencils(T, *L, All.Sums);
    Tuner::Checks Needed;
    bool Possible = !Found.empty();
    for (const Stencil &S : Found)
      for (Instruction *Other : All.Plain)
        for (const Accumulation &Sum : make_second_range(S.Sums))
          Possible = Possible && T.commute(*Sum.Store, *Other, *L, Needed);
    if (Possible)
      Plans.push_back({L, Found, T.passes(Needed, *L)});
  }
  for (const auto &[L, Found, Safe] : Plans) {
    BasicBlock *Body = L->getHeader(), *Exit = L->getExitBlock();
    if (Safe != ConstantInt::getTrue(Safe->getContext()))
      keepScalar(versionLoop(*L, Safe));
    BasicBlock *After = SplitBlockPredecessors(Exit, Body, ".gathered");
    for (const Stencil &S : Found)
      gather(S, *Body, *L->getLoopPreheader(), *After);
  }
  return !Plans.empty();
}

} // namespace adpass
