#include "lower/ThreadBlock.h"

#include "rules/Library.h"
#include "support/Operations.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace adpass {

uint64_t sharedBytes(const GlobalVariable &G) {
  return alignTo(sizeOf(G.getValueType(), G.getDataLayout()), 16);
}

static bool isAsmWith(const CallBase &Call, StringRef Text) {
  return Call.isInlineAsm() &&
         StringRef(cast<InlineAsm>(Call.getCalledOperand())->getAsmString()).contains(Text);
}

/// Whether \p Call may wait for threads that would otherwise have left the kernel.
static bool maySynchronise(CallBase &Call) {
  if (const LibraryCall *Known = findLibraryCall(Call))
    return Known->ordersThreads();
  return laneMaskOf(Call) || isRuntimeCall(Call, "unshuffle") || isAsmWith(Call, "sync") ||
         isAsmWith(Call, "bar") ||
         (!Call.isInlineAsm() && !Call.getIntrinsicID() && !isRuntimeCall(Call, "") &&
          classify(Call) == CallKind::Opaque);
}

ThreadBlock::ThreadBlock(Function &Kernel) : Kernel(Kernel) {
  if (count_if(instructions(Kernel), IsaPred<ReturnInst>) > 1)
    runPasses(Kernel, "mergereturn");
  AllReturn = (Return = returnOf(Kernel));
  for (GlobalValue *Used : reachableFrom(Kernel))
    if (auto *G = dyn_cast<GlobalVariable>(Used); G && isShadowVariable(*G) && isBlockShared(*G)) {
      Shadows.push_back(G);
    } else if (G && isBlockShared(*G)) {
      HasDynamic |= G->isDeclaration();
      OwnBytes += sharedBytes(*G);
    } else if (auto *F = dyn_cast<Function>(Used)) {
      for (Instruction &I : instructions(F))
        if (auto *Call = dyn_cast<CallBase>(&I)) {
          AllReturn &= Call->getIntrinsicID() != Intrinsic::nvvm_exit && !isAsmWith(*Call, "exit");
          Together &= AllReturn && !maySynchronise(*Call);
        }
    }
}

Instruction *ThreadBlock::start() {
  IRBuilder<> B(&*Kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  if (!Barrier)
    Barrier = B.CreateIntrinsic(BlockBarriers[1][0], {}, B.getInt32(0));
  return Barrier;
}

Value *ThreadBlock::allocate(uint64_t Bytes, const Twine &Name, bool Cleared) {
  IRBuilder<> B(Kernel.getContext());
  GlobalVariable *G =
      createSharedVariable(*Kernel.getParent(), ArrayType::get(B.getInt8Ty(), Bytes), Name);
  G->setAlignment(Align(16));
  OwnBytes += sharedBytes(*G);
  Value *Memory = ConstantExpr::getAddrSpaceCast(G, B.getPtrTy());
  if (Cleared) {
    B.SetInsertPoint(start());
    callRuntime(B, "block_clear", {Memory, B.getInt32(Bytes)});
  }
  return Memory;
}

std::pair<Instruction *, Value *> ThreadBlock::last() {
  if (!Arrival) {
    IRBuilder<> B(Return);
    Arrival = Together ? callRuntime(B, "block_gather", {}, B.getInt32Ty())
                       : callRuntime(B, "block_arrive", allocate(4, "adpass_finished", true),
                                     B.getInt32Ty());
    AtLast = SplitBlockAndInsertIfThen(B.CreateIsNotNull(Arrival), Return, false);
  }
  return {AtLast, Arrival};
}

} // namespace adpass
