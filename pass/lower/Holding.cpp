#include "lower/Holding.h"

#include "rules/Math.h"
#include "support/Halves.h"
#include "support/Operations.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace adpass {

/// Each held sum takes three or four registers.
static constexpr unsigned MaxSums = 16;
static constexpr unsigned MaxCallDepth = 4;

CallInst *callTyped(IRBuilderBase &B, StringRef Name, Type *Ty, ArrayRef<Value *> Args,
                    bool Returns) {
  SmallVector<Value *> Generic;
  for (Value *Arg : Args)
    Generic.push_back(Arg->getType()->isPointerTy() ? B.CreateAddrSpaceCast(Arg, B.getPtrTy())
                                                    : Arg);
  std::string Symbol;
  raw_string_ostream(Symbol) << "shadow_" << Name << '_' << *Ty;
  return callRuntime(B, Symbol, Generic, Returns ? Ty : nullptr);
}

/// The type that the runtime keeps a sum in.
static Type *sumType(Type *Ty) {
  return Ty->is16bitFPTy() ? Type::getFloatTy(Ty->getContext()) : Ty;
}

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
  if (isSharedAccess(I, AtomicRMWInst::Xchg))
    return true;
  return !InDerivative && isa<LoadInst, StoreInst>(I) && !I.isAtomic() && !I.isVolatile() &&
         getLoadStoreType(&I)->isFloatingPointTy() && !isVariable(getLoadStorePointerOperand(&I));
}

/// Whether \p I may read or overwrite a shadow behind a held sum's back, or let another thread.
bool Holder::mayNotice(const Instruction &I, unsigned Depth) const {
  if (!I.mayReadOrWriteMemory() || I.isLifetimeStartOrEnd() || findMathRule(I) ||
      (isSharedAccess(I, AtomicRMWInst::FAdd) && I.use_empty()) || (!Depth && isServed(I)))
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

Holder::Holder(Function &F, bool InDerivative) : InDerivative(InDerivative) {
  df_iterator_default_set<const BasicBlock *> Seen;
  for (const BasicBlock &BB : F)
    if (any_of(BB, [&](const Instruction &I) { return mayNotice(I); }))
      Watched.insert_range(inverse_depth_first_ext(&BB, Seen));
}

bool Holder::canHold(const Instruction &At) const {
  return Sums.size() < MaxSums &&
         none_of(
             successors(At.getParent()),
             [&](const BasicBlock *BB) { return Watched.contains(BB); }) &&
         none_of(
             make_range(At.getIterator(), At.getParent()->end()),
             [&](const Instruction &I) { return mayNotice(I); });
}

void Holder::hold(Instruction &Addition, bool Uniform) {
  IRBuilder<> B(&Addition);
  Value *Address = Addition.getOperand(0), *Amount = Addition.getOperand(1);
  Sum &S = Sums[{Address, Amount->getType()}];
  if (!S.Slot) {
    AllocaInst *Slot =
        createLocal(B, StructType::get(B.getPtrTy(), sumType(Amount->getType())), "held");
    new StoreInst(Constant::getNullValue(Slot->getAllocatedType()), Slot, after(*Slot));
    S = {Slot, Amount->getType(), Uniform};
  }
  Additions.push_back(callTyped(B, "hold", S.Ty, {S.Slot, Address, Amount, B.getInt32(Uniform)}));
  Addition.eraseFromParent();
}

void Holder::serveAccesses() {
  SetVector<Instruction *> Later;
  df_iterator_default_set<BasicBlock *> Seen;
  for (Instruction *Addition : Additions) {
    Later.insert_range(
        make_pointer_range(make_range(after(*Addition), Addition->getParent()->end())));
    for (BasicBlock *Next : successors(Addition->getParent()))
      for (BasicBlock *BB : depth_first_ext(Next, Seen))
        Later.insert_range(make_pointer_range(*BB));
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
      if (Stores)
        continue;
      Value *Total = B.CreateFAdd(I, Owed);
      I->replaceUsesWithIf(Total, [&](const Use &U) { return U.getUser() != Total; });
    }
}

std::pair<Value *, Value *> Holder::read(IRBuilderBase &B, const Sum &S) {
  Value *Address = B.CreateLoad(B.getPtrTy(), S.Slot);
  return {Address, B.CreateFPTrunc(B.CreateLoad(sumType(S.Ty), byteOffset(B, S.Slot, 8)), S.Ty)};
}

} // namespace adpass
