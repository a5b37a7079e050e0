#include "lower/Holding.h"

#include "rules/Library.h"
#include "rules/Math.h"
#include "support/Halves.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace adpass {

static constexpr unsigned MaxCallDepth = 4;

static bool isVariable(const Value *Pointer) {
  return isa<AllocaInst>(getUnderlyingObject(Pointer));
}

/// Whether the load or store \p I is of a pointer, or of an integer that isn't standing for a
/// float. A `__half` has the tag of an integer.
static bool avoidsFloats(const Instruction &I) {
  const auto *G = dyn_cast<GlobalVariable>(getUnderlyingObject(getLoadStorePointerOperand(&I)));
  return getLoadStoreType(&I)->isPointerTy() || (G && G->getValueType()->isIntegerTy()) ||
         (hasIntegerTag(I) && !usesHalves(*I.getModule()));
}

/// Whether \p I is an access that can be told what is held.
bool Holder::isServed(const Instruction &I) const {
  if (isTake(I))
    return true;
  return !InDerivative && isa<LoadInst, StoreInst>(I) && !I.isAtomic() && !I.isVolatile() &&
         getLoadStoreType(&I)->isFloatingPointTy() && !isVariable(getLoadStorePointerOperand(&I));
}

/// Whether \p I is a meeting of threads that all go on from it, and from no other place.
static bool isMeeting(const Instruction &I) {
  if (isBlockBarrier(I))
    return isJointBarrier(I) || calleeOf(cast<CallBase>(I))->getName().contains(".aligned.");
  return isRuntimeCall(I, "unshuffle") ||
         (laneMaskOf(const_cast<Instruction &>(I)) && !I.getType()->isVoidTy());
}

/// Whether \p I may read or overwrite a shadow behind a held sum's back, or let another thread.
bool Holder::mayNotice(const Instruction &I, unsigned Depth) const {
  if (!I.mayReadOrWriteMemory() || I.isLifetimeStartOrEnd() || findMathRule(I) || isAddition(I) ||
      (!Depth && isServed(I)) || Idle.contains(&I))
    return false;
  if (const Value *Pointer = getLoadStorePointerOperand(&I))
    return I.isAtomic() || I.isVolatile() ||
           !(InDerivative || isVariable(Pointer) || avoidsFloats(I));
  // Additions commute, whoever makes them.
  if (const auto *Atomic = dyn_cast<AtomicRMWInst>(&I))
    return Atomic->getOperation() != AtomicRMWInst::FAdd || !I.use_empty();
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return true;
  if (isa<MemIntrinsic>(Call))
    return !all_of(Call->args(),
                   [](const Value *V) { return !V->getType()->isPointerTy() || isVariable(V); });
  if (isRuntimeCall(I, ""))
    return !isRuntimeCall(I, "shadow_") && !isRuntimeCall(I, "checkpoint_") &&
           (!isRuntimeCall(I, "tape_") || isRuntimeCall(I, "tape_run_deferred"));
  const Function *Callee = calleeOf(*Call);
  if (!Callee || Callee->isDeclaration())
    return !Call->onlyAccessesInaccessibleMemory() || Call->isConvergent();
  if (Callee->getName().starts_with("_ZL9atomicAddP") && Call->getType()->isFloatingPointTy())
    return !I.use_empty();
  return Depth == MaxCallDepth || any_of(instructions(Callee), [&](const Instruction &Inner) {
           return mayNotice(Inner, Depth + 1);
         });
}

/// The blocks of \p F from whose start an instruction that is \p Wanted can be reached.
static BlockSet blocksBefore(const Function &F, function_ref<bool(const Instruction &)> Wanted) {
  BlockSet Blocks;
  df_iterator_default_set<const BasicBlock *> Seen;
  for (const BasicBlock &BB : F)
    if (any_of(BB, Wanted))
      insertAll(Blocks, inverse_depth_first_ext(&BB, Seen));
  return Blocks;
}

void Holder::findIdleMeetings(Function &F) {
  // A shared variable that is only reached by name is never the one that a sum is held for.
  DenseMap<const GlobalVariable *, bool> ByName;
  auto MaySeeOthers = [&](const Instruction &I) {
    GlobalVariable *G = isServed(I) ? blockVariableOf(*I.getOperand(isa<StoreInst>(I))) : nullptr;
    if (G && !ByName.contains(G))
      ByName[G] = isShadowVariable(*G) && accessesByName(*G);
    return isServed(I) && !ByName.lookup(G);
  };
  const BlockSet Reading = blocksBefore(F, MaySeeOthers);
  for (const BasicBlock &BB : F)
    if (none_of(successors(&BB), [&](const BasicBlock *Next) { return Reading.contains(Next); }))
      for (const Instruction &I : make_range(BB.rbegin(), find_if(reverse(BB), MaySeeOthers)))
        if (isMeeting(I))
          Idle.insert(&I);
}

Holder::Holder(Function &F, Scope Where) : InDerivative(Where == ReverseSweep) {
  if (Where != MixedDerivative)
    findIdleMeetings(F);
  Watched = blocksBefore(F, [&](const Instruction &I) { return mayNotice(I); });
}

bool Holder::canHold(const Instruction &At) const {
  return Sums.size() < MaxSums && !(passesMeetings() && isInBlock(*At.getOperand(0))) &&
         none_of(
             successors(At.getParent()),
             [&](const BasicBlock *BB) { return Watched.contains(BB); }) &&
         none_of(
             make_range(At.getIterator(), At.getParent()->end()),
             [&](const Instruction &I) { return mayNotice(I); });
}

void Holder::hold(Instruction &Addition) {
  IRBuilder<> B(&Addition);
  Value *Amount = Addition.getOperand(1);
  Sum &S = Sums[{Addition.getOperand(0), Amount->getType()}];
  if (!S.Slot) {
    AllocaInst *Slot =
        createLocal(B, StructType::get(B.getPtrTy(), sumType(Amount->getType())), "held");
    new StoreInst(Constant::getNullValue(Slot->getAllocatedType()), Slot, after(*Slot));
    S = {Slot, Amount->getType(), Addressing::of(Addition), Addition.getDebugLoc()};
  }
  auto [IsConstant, Address] = Guarded(Addition.getOperand(0));
  if (IsConstant)
    Address = B.CreateSelect(IsConstant, Constant::getNullValue(Address->getType()), Address);
  Additions.push_back(callTyped(
      B, "hold", S.Ty, {S.Slot, Address, Amount, B.getInt32(S.Known.Guess == Spread::Uniform)}));
  Addition.eraseFromParent();
}

void Holder::serveAccesses() {
  SetVector<Instruction *> Later;
  df_iterator_default_set<BasicBlock *> Seen;
  for (Instruction *Addition : Additions) {
    insertAll(Later,
              make_pointer_range(make_range(after(*Addition), Addition->getParent()->end())));
    for (BasicBlock *Next : successors(Addition->getParent()))
      for (BasicBlock *BB : depth_first_ext(Next, Seen))
        insertAll(Later, make_pointer_range(*BB));
  }
  for (Instruction *I : Later)
    for (const Sum &S : sums()) {
      const bool Stores = isa<StoreInst>(I);
      if (!isServed(*I) || S.Ty != (Stores ? I->getOperand(0) : I)->getType())
        continue;
      // A load leaves the sum where it is. Whatever overwrites the shadow takes it away.
      IRBuilder<> B(I->getNextNode());
      Value *Owed = callTyped(B, isa<LoadInst>(I) ? "peek" : "claim", S.Ty,
                              {S.Slot, I->getOperand(Stores)}, true);
      if (!Stores)
        addToResult(B, *I, Owed);
    }
}

void Holder::release(Instruction &Return) const {
  // What follows a request may rely on the barrier that ends it.
  BasicBlock &BB = *Return.getParent();
  const auto Barrier = find_if(reverse(BB), isJointBarrier);
  Instruction &End = !InDerivative || Barrier == BB.rend() ? Return : *Barrier;
  for (const Sum &S : sums()) {
    IRBuilder<> B(&End);
    Value *Address = B.CreateLoad(B.getPtrTy(), S.Slot);
    Value *Amount = B.CreateFPTrunc(B.CreateLoad(sumType(S.Ty), byteOffset(B, S.Slot, 8)), S.Ty);
    B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNotNull(Address), &End, false));
    B.SetCurrentDebugLocation(S.Where);
    S.Known.attachTo(*B.CreateAtomicRMW(AtomicRMWInst::FAdd, Address, Amount, {},
                                        AtomicOrdering::Monotonic, shadowScope(B.getContext())));
  }
}

} // namespace adpass
