#include "lower/Holding.h"

#include "rules/Math.h"
#include "support/Operations.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace adpass {

/// Each held sum takes three or four registers.
static constexpr unsigned MaxSums = 16;
static constexpr unsigned MaxCallDepth = 4;
static constexpr StringLiteral DerivativeTag = "adpass.derivative";

CallInst *callTyped(IRBuilderBase &B, StringRef Name, Type *Ty, ArrayRef<Value *> Args,
                    bool Returns) {
  SmallVector<Value *> Generic;
  for (Value *Arg : Args)
    Generic.push_back(Arg->getType()->isPointerTy() ? B.CreateAddrSpaceCast(Arg, B.getPtrTy())
                                                    : Arg);
  return callRuntime(B, "shadow_" + Name + (Ty->isFloatTy() ? "_float" : "_double"), Generic,
                     Returns ? Ty : nullptr);
}

bool isSharedAccess(const Instruction &I, AtomicRMWInst::BinOp Op) {
  const auto *Atomic = dyn_cast<AtomicRMWInst>(&I);
  return Atomic && Atomic->getOperation() == Op &&
         Atomic->getSyncScopeID() == shadowScope(I.getContext());
}

void markAsDerivative(Function &F, MDNode *Identity) {
  for (Instruction &I : instructions(F))
    if (I.mayReadOrWriteMemory())
      I.setMetadata(DerivativeTag, Identity);
}

void renewIdentities(Function &F) {
  DenseMap<MDNode *, MDNode *> Renewed;
  for (Instruction &I : instructions(F))
    if (MDNode *Old = I.getMetadata(DerivativeTag)) {
      MDNode *&New = Renewed[Old];
      New = New ? New : MDNode::getDistinct(F.getContext(), {});
      I.setMetadata(DerivativeTag, New);
    }
}

static bool isVariable(const Value *Pointer) {
  return isa<AllocaInst>(getUnderlyingObject(Pointer));
}

/// Whether \p I may read or overwrite a shadow of the derivative \p Identity, or let another
/// thread.
static bool mayNotice(const Instruction &I, const MDNode *Identity, unsigned Depth = 0) {
  if (!I.mayReadOrWriteMemory() || I.isLifetimeStartOrEnd() || findMathRule(I) ||
      isSharedAccess(I, AtomicRMWInst::FAdd))
    return false;
  if (isSharedAccess(I, AtomicRMWInst::Xchg))
    return Depth > 0;
  if (const Value *Pointer = getLoadStorePointerOperand(&I))
    return I.isAtomic() || !(isVariable(Pointer) || I.getMetadata(DerivativeTag) == Identity);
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
  return Depth == MaxCallDepth || any_of(instructions(Callee), [&](const Instruction &Inner) {
           return mayNotice(Inner, Identity, Depth + 1);
         });
}

const BlockSet &Holder::watched(const MDNode *Identity) {
  const auto [Entry, IsNew] = Watched.try_emplace(Identity);
  df_iterator_default_set<const BasicBlock *> Seen;
  for (const BasicBlock &BB : F)
    if (IsNew && any_of(BB, [&](const Instruction &I) { return mayNotice(I, Identity); }))
      Entry->second.insert_range(inverse_depth_first_ext(&BB, Seen));
  return Entry->second;
}

bool Holder::canHold(const Instruction &At) {
  const MDNode *Identity = At.getMetadata(DerivativeTag);
  const BlockSet &Blocks = watched(Identity);
  return Sums.size() < MaxSums &&
         none_of(
             successors(At.getParent()),
             [&](const BasicBlock *BB) { return Blocks.contains(BB); }) &&
         none_of(
             make_range(At.getIterator(), At.getParent()->end()),
             [&](const Instruction &I) { return mayNotice(I, Identity); });
}

void Holder::hold(const Addition &A, bool Uniform) {
  IRBuilder<> B(A.At);
  Type *Ty = A.Amount->getType();
  Sum &S = Sums[A.Address];
  if (!S.Slot) {
    AllocaInst *Slot = createLocal(B, StructType::get(B.getPtrTy(), Ty), "held");
    new StoreInst(Constant::getNullValue(Slot->getAllocatedType()), Slot, after(*Slot));
    S = {Slot, Ty, Uniform};
  }
  if (S.Ty != Ty)
    return;
  callTyped(B, "hold", Ty, {S.Slot, A.Address, A.Amount, B.getInt32(Uniform)});
  A.At->eraseFromParent();
}

void Holder::serveTakes() {
  for (Instruction &Take : instructions(F))
    for (const Sum &S : make_second_range(Sums))
      if (isSharedAccess(Take, AtomicRMWInst::Xchg) && S.Ty == Take.getType()) {
        IRBuilder<> B(Take.getNextNode());
        Value *Owed = callTyped(B, "claim", S.Ty, {S.Slot, Take.getOperand(0)}, true);
        Value *Total = createSum(B, &Take, Owed);
        Take.replaceUsesWithIf(Total, [&](const Use &U) { return U.getUser() != Total; });
      }
}

std::pair<Value *, Value *> Holder::read(IRBuilderBase &B, const Sum &S) {
  Value *Address = B.CreateLoad(B.getPtrTy(), S.Slot);
  return {Address, B.CreateLoad(S.Ty, byteOffset(B, S.Slot, 8))};
}

} // namespace adpass
