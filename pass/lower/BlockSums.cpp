// An addition at an address that threads agree on is held to the kernel's end, summed over the warp
// and then over the block, and made once.

#include "lower/Determinism.h"
#include "lower/Holding.h"
#include "lower/ThreadBlock.h"
#include "requests/Kernels.h"
#include "support/Options.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace adpass {

/// A block can have 48 KiB of shared memory without asking for more.
static constexpr uint64_t MaxOtherBytes = 39 * 1024;

/// Only a kernel that the runtime launches can be given more than it asks for.
static bool hasRoom(const ThreadBlock &Threads) {
  uint64_t Bytes = Threads.OwnBytes;
  for (const GlobalVariable *Shadow : Threads.Shadows)
    Bytes += sharedBytes(*Shadow);
  return Bytes <= MaxOtherBytes &&
         (!Threads.HasDynamic || Threads.Kernel.hasFnAttribute(SharedParts));
}

/// Leaves the block's total in the held sum of one thread. If the threads come Together, the order
/// of its terms is fixed.
static void totalOverBlock(const Holder::Sum &S, ThreadBlock &Threads) {
  Value *Slots = Threads.allocate(runtime::BlockSumBytes, "adpass_block_sums", !Threads.Together);
  IRBuilder<> B(Threads.end());
  Value *Together = B.getInt32(Threads.Together);
  callTyped(B, "block_add", S.Ty, {Slots, S.Slot, Together});
  const auto [AtLast, Lanes] = Threads.last();
  B.SetInsertPoint(AtLast);
  callTyped(B, "block_total", S.Ty, {Slots, S.Slot, Lanes, Together});
}

static void addOnce(const Holder &Registers, ThreadBlock &Threads) {
  for (const Holder::Sum &S : Registers.sums()) {
    totalOverBlock(S, Threads);
    IRBuilder<> B(Threads.last().first);
    callTyped(B, "release", S.Ty, S.Slot);
  }
}

/// In deterministic mode the sums go on to the grid, in tallies, and its last block adds them.
static void tallyOverGrid(const Holder &Registers, ThreadBlock &Threads) {
  using namespace runtime;
  const size_t Sums = Registers.size();
  IRBuilder<> B(Threads.Kernel.getContext());
  auto *Ty = ArrayType::get(B.getInt8Ty(), GridsInTable * (GridRows + 1) * gridRowBytes(Sums));
  auto *Memory =
      new GlobalVariable(*Threads.Kernel.getParent(), Ty, false, GlobalValue::InternalLinkage,
                         Constant::getNullValue(Ty), "adpass_grid_tallies", nullptr,
                         GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL);
  Memory->setAlignment(Align(128));
  Value *Table = ConstantExpr::getAddrSpaceCast(Memory, B.getPtrTy());
  if (Threads.Together)
    for (const Holder::Sum &S : Registers.sums())
      totalOverBlock(S, Threads);
  const auto [AtLast, Lanes] = Threads.last();
  B.SetInsertPoint(Threads.Together ? AtLast : Threads.end());
  Value *Cells = callRuntime(B, "grid_enter", {Table, B.getInt32(Sums)}, B.getPtrTy());
  for (auto [I, S] : enumerate(Registers.sums()))
    callTyped(B, "block_tally", S.Ty,
              {byteOffset(B, Cells, I * sizeof(Cell)), S.Slot, B.getInt32(Threads.Together)});
  B.SetInsertPoint(AtLast);
  Value *Total = callRuntime(B, "grid_merge", {Table, B.getInt32(Sums), Lanes}, B.getPtrTy());
  B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNotNull(Total), AtLast, false));
  for (auto [I, S] : enumerate(Registers.sums())) {
    callTyped(B, "settle", S.Ty, byteOffset(B, Total, I * sizeof(Cell)));
    if (variantOf(Threads.Kernel) == Forward)
      noteTallied(Threads.Kernel, S.Ty);
  }
  callRuntime(B, "grid_leave", Total);
}

/// Outside deterministic mode, only the additions that are meant for the block are left.
static bool canWait(const Instruction &I, const Holder &Registers) {
  return isAddition(I) && (!Deterministic || Addressing::of(I).Proof == Sharers::All) &&
         Registers.canHold(I);
}

static void sumOverBlock(ThreadBlock &Threads, Remarks &Said) {
  Holder Registers(Threads.Kernel, Holder::Kernel);
  for (Instruction &I : make_early_inc_range(instructions(Threads.Kernel)))
    if (canWait(I, Registers)) {
      tellHow(Said, I,
              Deterministic ? "tallied over the whole grid, and added by one atomic"
                            : "summed over the warp and the block, and added by one atomic");
      Registers.hold(I);
    }
  Registers.serveAccesses();
  if (Registers.size())
    Deterministic ? tallyOverGrid(Registers, Threads) : addOnce(Registers, Threads);
}

/// Inlines \p F towards the kernels that call it, for as long as it has sums that could wait.
static void liftToKernels(Function &F, unsigned Depth, SetVector<Function *> &Kernels) {
  const Holder Registers(F, Holder::Kernel);
  if (none_of(instructions(F), [&](Instruction &I) { return canWait(I, Registers); }))
    return;
  if (isKernel(F))
    Kernels.insert(&F);
  SetVector<Function *> Callers;
  for (User *U : to_vector(F.users()))
    if (auto *Call = dyn_cast<CallInst>(U);
        Call && Call->getCalledFunction() == &F && Depth <= MaxCallerDepth) {
      Function *Caller = Call->getFunction();
      if (InlineFunctionInfo Info; InlineFunction(*Call, Info).isSuccess())
        Callers.insert(Caller);
    }
  for (Function *Caller : Callers)
    liftToKernels(*Caller, Depth + 1, Kernels);
}

void sumOverBlocks(ArrayRef<Function *> Roots, ThreadBlocks &All, Remarks &Said) {
  SetVector<Function *> Kernels;
  for (Function *Root : Roots)
    liftToKernels(*Root, 0, Kernels);
  for (Function *Kernel : Kernels)
    if (ThreadBlock &Threads = All.of(*Kernel); Threads.AllReturn && hasRoom(Threads))
      sumOverBlock(Threads, Said);
}

} // namespace adpass
