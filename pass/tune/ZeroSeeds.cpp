// A loop that only spreads one or two seeds is skipped when they are zero, as all but one are after
// a minimum. Inside, a single seed is then known not to be, and its products need no guard.
//
//   for j: dx[j] += scale(s, x[j])     =>     if (s != 0) for j: dx[j] += s * x[j]

#include "lower/Lower.h"
#include "support/Operations.h"
#include "tune/Tune.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace adpass {

static constexpr size_t MaxSeeds = 2;

namespace {
class Seeds {
public:
  explicit Seeds(Loop &L) : L(L) {}

  /// Whether the loop does nothing, and leaves only zeros, if the seeds that this finds are zero.
  bool find();
  void skipLoop();

private:
  bool vanishes(Value *V);

  Loop &L;
  SmallSetVector<Value *, MaxSeeds> Found;
  SmallPtrSet<const Value *, 16> Assumed;
};
} // namespace

bool Seeds::vanishes(Value *V) {
  auto *I = dyn_cast<Instruction>(V);
  if (isa<Constant>(V) || !V->getType()->isFloatingPointTy())
    return match(V, PatternMatch::m_AnyZeroFP());
  if (L.isLoopInvariant(V)) {
    Found.insert(V);
    return Found.size() <= MaxSeeds;
  }
  if (!Assumed.insert(V).second)
    return true;
  if (isScale(*I))
    return vanishes(
        I->getOperand(isOperation(*I, "product") && L.isLoopInvariant(I->getOperand(1))));
  return (isa<PHINode, SelectInst, FPExtInst, FPTruncInst, UnaryOperator>(I) ||
          I->getOpcode() == Instruction::FAdd) &&
         all_of(drop_begin(I->operand_values(), isa<SelectInst>(I)),
                [&](Value *Operand) { return vanishes(Operand); });
}

bool Seeds::find() {
  Accesses All;
  if (!All.add(*L.getHeader()) || any_of(All.Plain, IsaPred<StoreInst>) ||
      none_of(*L.getHeader(), isScale))
    return false;
  for (const Accumulation &Sum : All.Sums)
    Assumed.insert(Sum.Load);
  return all_of(All.Sums, [&](Accumulation &Sum) { return vanishes(Sum.Store->getOperand(0)); }) &&
         all_of(L.getExitBlock()->phis(),
                [&](PHINode &Phi) { return vanishes(Phi.getOperand(0)); }) &&
         !Found.empty();
}

void Seeds::skipLoop() {
  BasicBlock *Preheader = L.getLoopPreheader(), *Exit = L.getExitBlock();
  IRBuilder<> B(Preheader->getTerminator());
  Value *Idle = B.getTrue();
  for (Value *Seed : Found)
    Idle = B.CreateAnd(B.CreateFCmpOEQ(Seed, ConstantFP::getZero(Seed->getType())), Idle);
  for (PHINode &Phi : Exit->phis())
    Phi.addIncoming(ConstantFP::getZero(Phi.getType()), Preheader);
  ReplaceInstWithInst(Preheader->getTerminator(),
                      BranchInst::Create(Exit, L.getHeader(), B.CreateFreeze(Idle)));
  for (Instruction &I : make_early_inc_range(*L.getHeader()))
    if (Found.size() == 1 && isOperation(I, "scale") && I.getOperand(0) == Found.front())
      dropGuard(I);
}

bool skipZeroSeeds(Tuner &T) {
  bool Changed = false;
  for (Loop *L : T.simpleLoops())
    if (Seeds Spread(*L); Spread.find()) {
      Spread.skipLoop();
      Changed = true;
    }
  return Changed;
}

} // namespace adpass
