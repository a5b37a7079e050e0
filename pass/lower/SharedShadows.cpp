// An addition to a shadow that threads may share is made at the cheapest safe level.
//
//   the caller's own variable            a plain add
//   the same address all through a loop  summed in a register, then as below
//   an address that varies by thread     an atomic add
//   an address that threads agree on     summed over the warp, then one atomic add
//   ...with no synchronisation after it  held to the kernel's end, summed over the warp and then
//                                        over the block; the last thread to finish adds it
//
// The runtime checks that addresses really are equal, so a wrong guess only costs time. No barrier
// is added after the kernel's first instruction, where it can't pair with one of the user's.

#include "Interface.h"
#include "analyse/Uniformity.h"
#include "lower/Holding.h"
#include "lower/Lower.h"
#include "requests/Names.h"
#include "support/Operations.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace adpass {

/// How many of the user's functions between a kernel and its request may be inlined.
static constexpr unsigned MaxCallerDepth = 4;
/// A block can have 48 KiB of shared memory without asking for more.
static constexpr uint64_t MaxUserSharedBytes = 39 * 1024;

/// Whether \p Pointer leads to a variable of this thread, in its function or in every caller.
static bool isPrivate(const Value *Pointer, unsigned Depth = 0) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Pointer, Objects);
  return all_of(Objects, [&](const Value *Obj) {
    const auto *Arg = dyn_cast<Argument>(origin(const_cast<Value *>(Obj)));
    if (!Arg || Depth > MaxCallerDepth || !Arg->getParent()->isDiscardableIfUnused() ||
        Arg->getParent()->hasAddressTaken() || isKernel(*Arg->getParent()))
      return isa<AllocaInst>(origin(const_cast<Value *>(Obj)));
    return all_of(Arg->getParent()->users(), [&](const User *Call) {
      return isPrivate(cast<CallBase>(Call)->getArgOperand(Arg->getArgNo()), Depth + 1);
    });
  });
}

/// Skips the accesses that would go to a scratch variable. What is left has one address space.
static void bypassScratch(Function &F) {
  SmallVector<Use *> Addresses;
  for (Instruction &I : instructions(F))
    if (isa<LoadInst, StoreInst, AtomicRMWInst>(I))
      if (Use &U = I.getOperandUse(isa<StoreInst>(I));
          isa<SelectInst>(U) && isScratch(*cast<SelectInst>(U)->getTrueValue()))
        Addresses.push_back(&U);
  for (Use *Address : Addresses) {
    auto *Access = cast<Instruction>(Address->getUser());
    auto *Choice = cast<SelectInst>(Address->get());
    BasicBlock *Before = Access->getParent();
    Instruction *Else = SplitBlockAndInsertIfElse(Choice->getCondition(), Access, false);
    if (!Access->use_empty()) {
      PHINode *Result = PHINode::Create(Access->getType(), 2, "", Access->getIterator());
      Access->replaceAllUsesWith(Result);
      Result->addIncoming(Constant::getNullValue(Access->getType()), Before);
      Result->addIncoming(Access, Else->getParent());
    }
    Access->moveBefore(Else->getIterator());
    Address->set(Choice->getFalseValue());
  }
}

static bool changesIn(const Loop &L, const Value *Address) {
  SmallPtrSet<const Value *, 16> Seen;
  SmallVector<const Value *> Pending{Address};
  while (!Pending.empty()) {
    const auto *I = dyn_cast<Instruction>(Pending.pop_back_val());
    if (!I || !L.contains(I) || !Seen.insert(I).second)
      continue;
    if (isa<PHINode>(I))
      return true;
    append_range(Pending, I->operand_values());
  }
  return false;
}

/// Lowers the additions of one function of a derivative. `request_add` is a sum over the warp that
/// runs once, and so may go on to the block level.
static void lowerAdditions(Function &F, const Derivative &D, const Uniformity &Threads) {
  const DominatorTree DT(F);
  const LoopInfo LI(DT);
  Holder Registers(F, !D.Mixed);
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    const bool Adds = isSharedAccess(I, AtomicRMWInst::FAdd) && I.use_empty();
    if (!isSharedAccess(I) || isa<LoadInst>(I))
      continue;
    Value *Address = I.getOperand(0);
    const bool Uniform = Threads.isLikelyUniform(*Address);
    const Loop *L = LI.getLoopFor(I.getParent());
    if (isPrivate(Address)) {
      makePlain(I);
    } else if (Adds && L && !changesIn(*L, Address) && Registers.canHold(I)) {
      Registers.hold(I, Uniform);
    } else if (Adds && Uniform) {
      IRBuilder<> B(&I);
      callTyped(B, L ? "warp_add" : "request_add", I.getType(), {Address, I.getOperand(1)});
      I.eraseFromParent();
    }
  }
  Registers.serveAccesses();
  for (BasicBlock &BB : F)
    for (const Holder::Sum &S : Registers.sums())
      if (isa<ReturnInst>(BB.getTerminator())) {
        IRBuilder<> B(BB.getTerminator());
        const auto [Address, Amount] = Holder::read(B, S);
        callTyped(B, S.Uniform ? "request_add" : "thread_add", S.Ty, {Address, Amount});
      }
}

static bool isRequestAdd(const Instruction &I) { return isRuntimeCall(I, "shadow_request_add"); }

/// Whether every thread of a block is sure to reach the return of \p Kernel, and it has shared
/// memory to spare.
static bool allowsBlockSums(Function &Kernel) {
  auto Exits = [](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    const auto *Asm = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
    return (Call && Call->getIntrinsicID() == Intrinsic::nvvm_exit) ||
           (Asm && Asm->getAsmString().contains("exit"));
  };
  uint64_t Bytes = 0;
  for (GlobalValue *Used : reachableFrom(Kernel)) {
    if (const auto *G = dyn_cast<GlobalVariable>(Used); G && isBlockShared(*G))
      Bytes += G->isDeclaration() ? ~0U : sizeOf(G->getValueType(), G->getDataLayout());
    if (const auto *F = dyn_cast<Function>(Used); F && any_of(instructions(F), Exits))
      return false;
  }
  return Bytes <= MaxUserSharedBytes;
}

static void sumOverBlock(Function &Kernel) {
  Holder Registers(Kernel, false);
  for (Instruction &I : make_early_inc_range(instructions(Kernel)))
    if (isRequestAdd(I) && Registers.canHold(I))
      Registers.hold(I, true);
  if (!Registers.size())
    return;
  Registers.serveAccesses();

  // The slots of each held sum, then a count of the threads that have finished.
  IRBuilder<> B(&*Kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  const uint64_t Bytes = runtime::BlockSumBytes * Registers.size() + 8;
  auto *Ty = ArrayType::get(B.getInt8Ty(), Bytes);
  auto *Shared = new GlobalVariable(*Kernel.getParent(), Ty, false, GlobalValue::InternalLinkage,
                                    UndefValue::get(Ty), "adpass_block_sums", nullptr,
                                    GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_SHARED);
  Shared->setAlignment(Align(16));
  Value *Block = B.CreateAddrSpaceCast(Shared, B.getPtrTy());
  callRuntime(B, "block_begin", {Block, B.getInt32(Bytes)});
  for (BasicBlock &BB : Kernel) {
    if (!isa<ReturnInst>(BB.getTerminator()))
      continue;
    B.SetInsertPoint(BB.getTerminator());
    auto SlotOf = [&](size_t I) { return byteOffset(B, Block, runtime::BlockSumBytes * I); };
    for (auto [I, S] : enumerate(Registers.sums())) {
      const auto [Address, Amount] = Holder::read(B, S);
      callTyped(B, "block_add", S.Ty, {SlotOf(I), Address, Amount});
    }
    Value *Last = callRuntime(B, "block_arrive", SlotOf(Registers.size()), B.getInt32Ty());
    for (auto [I, S] : enumerate(Registers.sums()))
      callTyped(B, "block_flush", S.Ty, {SlotOf(I), Last});
  }
}

/// Inlines \p F towards the kernels that call it, for as long as it has sums that could wait.
static void liftToKernels(Function &F, unsigned Depth, SetVector<Function *> &Kernels) {
  if (isKernel(F)) {
    Kernels.insert(&F);
    return;
  }
  const Holder Registers(F, false);
  if (Depth > MaxCallerDepth || none_of(instructions(F), [&](const Instruction &I) {
        return isRequestAdd(I) && Registers.canHold(I);
      }))
    return;
  SetVector<Function *> Callers;
  for (User *U : to_vector(F.users()))
    if (auto *Call = dyn_cast<CallInst>(U); Call && Call->getCalledFunction() == &F) {
      Function *Caller = Call->getFunction();

      if (InlineFunctionInfo Info; InlineFunction(*Call, Info).isSuccess())
        Callers.insert(Caller);
    }
  for (Function *Caller : Callers)
    liftToKernels(*Caller, Depth + 1, Kernels);
}

static void lowerAccess(Instruction &I) {
  IRBuilder<> B(&I);
  if (isSharedAccess(I, AtomicRMWInst::FAdd)) {
    I.replaceAllUsesWith(
        callTyped(B, "add", I.getType(), {I.getOperand(0), I.getOperand(1)}, true));
    I.eraseFromParent();
  } else if (isSharedAccess(I, AtomicRMWInst::Xchg)) {
    I.replaceAllUsesWith(
        callTyped(B, "take", I.getType(), {I.getOperand(0), I.getOperand(1)}, true));
    I.eraseFromParent();
  } else if (isSharedAccess(I)) {
    makePlain(I);
  }
}

void lowerDerivatives(Module &M, ArrayRef<Derivative> All) {
  for (const Derivative &D : All)
    for (Function *F : D.Functions)
      runPasses(*F, "instsimplify,adce,simplifycfg,early-cse");
  if (!isDevice(M)) {
    for (const Derivative &D : All) {
      lowerOperations(D);
      for (Function *F : D.Functions)
        splitIfHuge(*F);
    }
    return;
  }
  for (const Derivative &D : All)
    for (Function *F : D.Functions)
      bypassScratch(*F);
  const Uniformity Threads(M);
  for (const Derivative &D : All) {
    for (Function *F : D.Functions)
      lowerAdditions(*F, D, Threads);
    lowerOperations(D);
  }
  SetVector<Function *> Kernels;
  for (const Derivative &D : All)
    liftToKernels(*D.Functions.front(), 0, Kernels);
  for (Function *Kernel : Kernels)
    if (allowsBlockSums(*Kernel))
      sumOverBlock(*Kernel);
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F)))
      lowerAccess(I);
  lowerBlockShadows(M);
}

} // namespace adpass
