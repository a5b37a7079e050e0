// A loop that retries a compare-and-swap does what one atomic operation would, had its first guess
// been right. So that operation is made before the loop, and its result becomes the guess:
//
//   loop: %guess = phi [load %p], [%found]           %guess = atomicrmw fadd %p, %v
//         %found = cmpxchg %p, %guess, %guess + %v   =>   %found = %guess
//
// The loop then ends on its first trip, so its back edge goes.

#include "prepare/Device.h"
#include "rules/Math.h"
#include "support/Operations.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

namespace adpass {

using namespace PatternMatch;

namespace {
struct Update {
  AtomicRMWInst::BinOp Op;
  Value *Operand;
};

class Retry {
public:
  Retry(AtomicCmpXchgInst &Swap, Loop &L)
      : Swap(Swap), L(L), Guess(bits(Swap.getCompareOperand())) {}
  bool raise(const DominatorTree &DT);

private:
  static Value *bits(Value *V);
  bool isCurrent(Value *V) const;
  bool leavesIf(Value *V, Constant *Known) const;
  std::optional<bool> staysIf(Value *Condition) const;
  std::optional<AtomicRMWInst::BinOp> extremum(Value *Condition, bool Takes, Value *Operand) const;
  std::optional<Update> findUpdate() const;
  bool isImplied(Value *Condition, const Update &U) const;

  AtomicCmpXchgInst &Swap;
  Loop &L;
  Value *const Guess;
};
} // namespace

/// The first value that has the same bits as \p V.
Value *Retry::bits(Value *V) {
  while (isa<BitCastInst>(V) || isOperation(*V, "hidden"))
    V = cast<Instruction>(V)->getOperand(0);
  return V;
}

bool Retry::isCurrent(Value *V) const {
  return bits(V) == Guess || match(bits(V), m_ExtractValue<0>(m_Specific(&Swap)));
}

/// Whether the loop ends on a trip in which \p V is \p Known.
bool Retry::leavesIf(Value *V, Constant *Known) const {
  return any_of(V->users(), [&](User *U) {
    if (!L.contains(cast<Instruction>(U)) || isa<PHINode>(U))
      return false;
    if (auto *Branch = dyn_cast<BranchInst>(U))
      return !L.contains(Branch->getSuccessor(Known->isZeroValue()));
    auto *Folded =
        dyn_cast_or_null<Constant>(simplifyWithOpReplaced(U, V, Known, Swap.getDataLayout(), true));
    return Folded && leavesIf(U, Folded);
  });
}

/// The value that \p Condition must have for the loop to go on, if there is one.
std::optional<bool> Retry::staysIf(Value *Condition) const {
  for (const bool Stays : {true, false})
    if (leavesIf(Condition, ConstantInt::getBool(Condition->getType(), !Stays)))
      return Stays;
  return std::nullopt;
}

/// What is computed if \p Operand replaces the current value when \p Condition is \p Takes.
std::optional<AtomicRMWInst::BinOp> Retry::extremum(Value *Condition, bool Takes,
                                                    Value *Operand) const {
  auto *Compare = dyn_cast<FCmpInst>(Condition);
  if (!Compare || Compare->isEquality())
    return std::nullopt;
  const bool Swapped = bits(Compare->getOperand(1)) == Operand;
  if (bits(Compare->getOperand(Swapped)) != Operand || !isCurrent(Compare->getOperand(!Swapped)))
    return std::nullopt;
  const bool Greater = Compare->getPredicate() & CmpInst::FCMP_OGT;
  return Greater ^ Swapped ^ !Takes ? AtomicRMWInst::FMax : AtomicRMWInst::FMin;
}

std::optional<Update> Retry::findUpdate() const {
  Value *New = bits(Swap.getNewValOperand());
  auto *I = dyn_cast<Instruction>(New);
  if (!I || !L.contains(I)) {
    for (BasicBlock *BB : L.blocks())
      for (Instruction &Test : *BB)
        if (const std::optional<bool> Stays = isa<FCmpInst>(Test) ? staysIf(&Test) : std::nullopt)
          if (const auto Op = extremum(&Test, *Stays, New))
            return Update{*Op, New};
    return std::nullopt;
  }
  const unsigned First = isa<SelectInst>(I);
  if (I->getNumOperands() < First + 2)
    return std::nullopt;
  const bool Second = bits(I->getOperand(First)) != Guess;
  Value *Operand = bits(I->getOperand(First + !Second));
  if (bits(I->getOperand(First + Second)) != Guess)
    return std::nullopt;
  std::optional<AtomicRMWInst::BinOp> Op;
  const MathRule *Rule = findMathRule(*I);
  if (First)
    Op = extremum(I->getOperand(0), Second, Operand);
  else if (I->getOpcode() == Instruction::FAdd)
    Op = AtomicRMWInst::FAdd;
  else if (I->getOpcode() == Instruction::FSub && !Second)
    Op = AtomicRMWInst::FSub;
  else if (Rule && (Rule->Names.starts_with("fmax ") || Rule->Names.starts_with("fmin ")))
    Op = Rule->Names.starts_with("fmax") ? AtomicRMWInst::FMax : AtomicRMWInst::FMin;
  return Op ? std::optional(Update{*Op, Operand}) : std::nullopt;
}

/// Whether \p Condition only tests what the atomic minimum or maximum \p U does for itself.
bool Retry::isImplied(Value *Condition, const Update &U) const {
  auto *I = dyn_cast<Instruction>(Condition);
  if (!I || !L.contains(I) || isa<PHINode>(I))
    return isa<Constant>(Condition);
  if (match(I, m_ExtractValue<1>(m_Specific(&Swap))) ||
      (isa<CmpInst>(I) && all_of(I->operand_values(), [&](Value *V) { return isCurrent(V); })))
    return true;
  if (isa<FCmpInst>(I))
    return staysIf(I) && extremum(I, staysIf(I) == true, U.Operand) == U.Op;
  return isa<SelectInst, BinaryOperator, CastInst, ICmpInst>(I) &&
         all_of(I->operand_values(), [&](Value *V) { return isImplied(V, U); });
}

bool Retry::raise(const DominatorTree &DT) {
  BasicBlock *Before = L.getLoopPredecessor();
  const std::optional<Update> U = findUpdate();
  Value *Pointer = Swap.getPointerOperand();
  auto *Read = dyn_cast<LoadInst>(Guess);
  auto *Carried = dyn_cast<PHINode>(Guess);
  if (!U || !Before || !L.getLoopLatch() || Before->getSingleSuccessor() != L.getHeader() ||
      !U->Operand->getType()->isFloatingPointTy() ||
      !(Read ? Read->getPointerOperand() == Pointer && L.contains(Read)
             : Carried && Carried->getParent() == L.getHeader()))
    return false;

  // The loop must do nothing else, and must end once the swap has succeeded.
  bool Ends = false, Changed = false;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB) {
      if (I.mayHaveSideEffects() && &I != &Swap && !isa<LoadInst>(I))
        return false;
      auto *Test = dyn_cast<CmpInst>(&I);
      if (Test &&
          is_contained({CmpInst::ICMP_EQ, CmpInst::ICMP_NE, CmpInst::FCMP_OEQ, CmpInst::FCMP_UNE},
                       Test->getPredicate()) &&
          all_of(I.operand_values(), [&](Value *V) { return isCurrent(V); }))
        Ends |= staysIf(Test) ==
                is_contained({CmpInst::ICMP_NE, CmpInst::FCMP_UNE}, Test->getPredicate());
      Ends |= match(&I, m_ExtractValue<1>(m_Specific(&Swap))) && staysIf(&I) == false;
    }
  // Nothing else may decide whether the swap is tried.
  const bool Adds = U->Op == AtomicRMWInst::FAdd || U->Op == AtomicRMWInst::FSub;
  auto IsHarmless = [&](BasicBlock *BB) {
    auto *Branch = dyn_cast<BranchInst>(BB->getTerminator());
    return DT.dominates(Swap.getParent(), BB) ||
           (Branch &&
            (Branch->isUnconditional() || (!Adds && isImplied(Branch->getCondition(), *U))));
  };
  if (!Ends || !all_of(L.blocks(), IsHarmless) ||
      !L.makeLoopInvariant(U->Operand, Changed, Before->getTerminator()) ||
      !L.makeLoopInvariant(Pointer, Changed, Before->getTerminator()))
    return false;

  IRBuilder<> B(Before->getTerminator());
  B.SetCurrentDebugLocation(Swap.getDebugLoc());
  Value *Old = B.CreateAtomicRMW(U->Op, Pointer, U->Operand, Swap.getAlign(),
                                 Swap.getSuccessOrdering(), Swap.getSyncScopeID());
  Value *Found = B.CreateBitCast(Old, Swap.getCompareOperand()->getType());
  Guess->replaceAllUsesWith(B.CreateBitCast(Old, Guess->getType()));
  Value *Pair = B.CreateInsertValue(PoisonValue::get(Swap.getType()), Found, 0);
  Swap.replaceAllUsesWith(B.CreateInsertValue(Pair, B.getTrue(), 1));
  Swap.eraseFromParent();
  changeToUnreachable(SplitEdge(L.getLoopLatch(), L.getHeader())->getTerminator());
  return true;
}

void raiseAtomicLoops(Function &F) {
  auto RaiseOne = [&] {
    const DominatorTree DT(F);
    const LoopInfo LI(DT);
    return any_of(instructions(F), [&](Instruction &I) {
      auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I);
      Loop *L = Swap ? LI.getLoopFor(I.getParent()) : nullptr;
      return L && Retry(*Swap, *L).raise(DT);
    });
  };
  // A loop that tests at its top, and so tests the trip before, is recognised once it is rotated.
  for (const StringRef First :
       {"loop-simplify", "loop(loop-rotate),instsimplify,simplifycfg,loop-simplify"}) {
    if (none_of(instructions(F), IsaPred<AtomicCmpXchgInst>))
      return;
    runPasses(F, First);
    while (RaiseOne())
      runPasses(F, "simplifycfg,early-cse,adce,loop-simplify");
  }
}

} // namespace adpass
