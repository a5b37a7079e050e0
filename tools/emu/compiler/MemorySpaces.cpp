//===- MemorySpaces.cpp - Poison local memory, and guard all the rest -----===//
//
// Local memory is the stack of the thread's fiber. Every other access asks the runtime first:
//
//   store double %v, ptr %p    ->    %q = call ptr @adpassEmuAccess(ptr %p, i64 8, ...)
//                                    store double %v, ptr %q
//
// The runtime may run other threads before it answers, and never between its answer and the access.
// So an atomic operation needs no more than a plain load and store after one such call.
//
//===----------------------------------------------------------------------===//

#include "Abi.h"
#include "compiler/Lowering.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace adpass::emu;

static bool isScalarVariable(const AllocaInst &Local) {
  Type *Ty = Local.getAllocatedType();
  return (Ty->isIntOrPtrTy() || Ty->isFloatingPointTy()) && Local.isStaticAlloca() &&
         !Local.isArrayAllocation() && isAllocaPromotable(&Local);
}

static void poisonAfter(Instruction &Start, AllocaInst &Local, bool IsScalar) {
  IRBuilder<> B(Start.getNextNode());
  const DataLayout &Layout = Local.getDataLayout();
  Type *Ty = Local.getAllocatedType();
  if (IsScalar) {
    APInt Bits = APInt::getSplat(Layout.getTypeStoreSizeInBits(Ty), APInt(8, PoisonByte));
    Bits = Bits.trunc(Layout.getTypeSizeInBits(Ty));
    B.CreateStore(B.CreateBitOrPointerCast(B.getInt(Bits), Ty), &Local);
    return;
  }
  Value *Bytes = B.CreateMul(B.CreateZExt(Local.getArraySize(), B.getInt64Ty()),
                             B.getInt64(Layout.getTypeAllocSize(Ty)));
  B.CreateMemSet(&Local, B.getInt8(PoisonByte), Bytes, Local.getAlign());
}

void adpass::emu::poisonLocals(Function &F) {
  SmallVector<AllocaInst *> Scalars;
  for (AllocaInst *Local : collect<AllocaInst>(F)) {
    SmallVector<Instruction *> Starts;
    for (User *U : Local->users())
      if (auto *Marker = dyn_cast<IntrinsicInst>(U))
        if (Marker->getIntrinsicID() == Intrinsic::lifetime_start)
          Starts.push_back(Marker);
    if (Starts.empty())
      Starts.push_back(Local);
    bool IsScalar = isScalarVariable(*Local);
    for (Instruction *Start : Starts)
      poisonAfter(*Start, *Local, IsScalar);
    if (IsScalar)
      Scalars.push_back(Local);
  }
  // This changes no result, and makes -O0 code several times faster to compile and to run.
  DominatorTree Dominators(F);
  PromoteMemToReg(Scalars, Dominators);
}

namespace {

class Instrumenter {
public:
  void visit(Instruction &I);

private:
  void guard(Use &Pointer, Access Kind, Value *Bytes, Align Alignment);
  void guard(Use &Pointer, Access Kind, Type *Ty, Align Alignment);
  Value *describe(IRBuilderBase &B, const Instruction &I);

  StringMap<Value *> Places;
};

} // namespace

/// The place of an access, for the runtime's messages.
Value *Instrumenter::describe(IRBuilderBase &B, const Instruction &I) {
  const DILocation *Location = I.getDebugLoc();
  std::string Text = Location ? (Location->getFilename() + ":" + Twine(Location->getLine())).str()
                              : I.getFunction()->getName().str();
  Value *&Place = Places[Text];
  if (!Place)
    Place = B.CreateGlobalString(Text, PlaceName);
  return Place;
}

void Instrumenter::guard(Use &Pointer, Access Kind, Value *Bytes, Align Alignment) {
  auto &I = *cast<Instruction>(Pointer.getUser());
  Type *PointerTy = Pointer->getType();
  unsigned Claimed = PointerTy->getPointerAddressSpace();
  if (Kind != Access::Atomic && !Claimed && isa<AllocaInst>(getUnderlyingObject(Pointer)))
    return;
  IRBuilder<> B(&I);
  Value *Real = callRuntime(B, "adpassEmuAccess", B.getPtrTy(),
                            {B.CreateAddrSpaceCast(Pointer, B.getPtrTy()),
                             B.CreateZExt(Bytes, B.getInt64Ty()), B.getInt32(Alignment.value()),
                             enumerator(B, Kind), B.getInt32(Claimed), describe(B, I)});
  Pointer.set(B.CreateAddrSpaceCast(Real, PointerTy));
}

void Instrumenter::guard(Use &Pointer, Access Kind, Type *Ty, Align Alignment) {
  uint64_t Bytes = cast<Instruction>(Pointer.getUser())->getDataLayout().getTypeStoreSize(Ty);
  // The GPU moves the widest pieces that the stated alignment allows, and each must be aligned.
  Align Widest(std::clamp<uint64_t>(bit_floor(Bytes), 1, 16));
  guard(Pointer, Kind, ConstantInt::get(Type::getInt64Ty(Ty->getContext()), Bytes),
        std::min(Alignment, Widest));
}

void Instrumenter::visit(Instruction &I) {
  if (auto *Load = dyn_cast<LoadInst>(&I)) {
    guard(I.getOperandUse(0), Access::Load, Load->getType(), Load->getAlign());
    Load->setAtomic(AtomicOrdering::NotAtomic);
  } else if (auto *Store = dyn_cast<StoreInst>(&I)) {
    guard(I.getOperandUse(1), Access::Store, I.getOperand(0)->getType(), Store->getAlign());
    Store->setAtomic(AtomicOrdering::NotAtomic);
  } else if (auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
    guard(I.getOperandUse(0), Access::Atomic, Update->getType(), Update->getAlign());
    lowerAtomicRMWInst(Update);
  } else if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I)) {
    guard(I.getOperandUse(0), Access::Atomic, I.getOperand(1)->getType(), Swap->getAlign());
    lowerAtomicCmpXchgInst(Swap);
  } else if (auto *Bulk = dyn_cast<MemIntrinsic>(&I)) {
    if (auto *Copy = dyn_cast<MemTransferInst>(Bulk))
      guard(Copy->getRawSourceUse(), Access::Load, Bulk->getLength(), Align());
    guard(Bulk->getRawDestUse(), Access::Store, Bulk->getLength(), Align());
  } else if (auto *Call = dyn_cast<CallBase>(&I)) {
    // The call itself copies what is passed by value.
    for (unsigned Index : seq(Call->arg_size()))
      if (Call->isByValArgument(Index))
        guard(Call->getArgOperandUse(Index), Access::Load, Call->getParamByValType(Index), Align());
  } else if (isa<FenceInst>(I)) {
    I.eraseFromParent();
  }
}

void adpass::emu::instrumentAccesses(Function &F) {
  Instrumenter Visitor;
  for (Instruction *I : collect<Instruction>(F))
    Visitor.visit(*I);
}
