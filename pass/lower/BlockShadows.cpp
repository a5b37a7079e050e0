// The shadow of a shared variable lies in shared memory too, where there is room. A request can't
// enlarge its launch's dynamic shared memory, and a kernel that has some may have no room at all,
// so then each block takes its shadows from the device heap, and its last thread gives them back.
// Only a kernel that the runtime launches is given more.

#include "lower/Lower.h"
#include "support/Operations.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/ReplaceConstant.h"

namespace adpass {

/// What a block can have without asking for more, less some for the heap's addresses.
static constexpr uint64_t MaxSharedBytes = 48 * 1024 - 256;

static uint64_t bytesOf(const GlobalVariable &G) {
  return sizeOf(G.getValueType(), G.getDataLayout());
}

/// Sends the uses of \p Shadow through an address that a new shared variable holds.
static GlobalVariable *redirect(GlobalVariable &Shadow) {
  Type *Ptr = PointerType::get(Shadow.getContext(), 0);
  GlobalVariable *Address = createSharedVariable(*Shadow.getParent(), Ptr, "adpass_shadow_address");
  convertUsersOfConstantsToInstructions(&Shadow);
  for (User *U : to_vector(Shadow.users())) {
    auto *Cast = dyn_cast<AddrSpaceCastInst>(U);
    if (!Cast) {
      Shadow.getContext().emitError("ADPass: shared memory whose shadow is on the heap must be "
                                    "reached through generic pointers");
      break;
    }
    Cast->replaceAllUsesWith(IRBuilder<>(Cast).CreateLoad(Ptr, Address));
    Cast->eraseFromParent();
  }
  return Address;
}

static void instrument(Function &Kernel, ArrayRef<GlobalVariable *> Shadows,
                       const MapVector<GlobalVariable *, GlobalVariable *> &OnHeap) {
  IRBuilder<> B(&*Kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  auto Generic = [&](Value *P) { return B.CreateAddrSpaceCast(P, B.getPtrTy()); };
  SmallVector<Value *> Taken;
  const uint64_t Parts = Kernel.getFnAttributeAsParsedInteger(SharedParts, 1);
  unsigned NextPart = 1;
  for (GlobalVariable *G : Shadows) {
    Value *Bytes = B.getInt32(bytesOf(*G));
    if (G->isDeclaration())
      Bytes = B.CreateUDiv(B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size, {}),
                           B.getInt32(Parts));
    GlobalVariable *Address = OnHeap.lookup(G);
    if (!Address)
      callRuntime(B, "block_clear", {Generic(G), Bytes});
    else if (G->isDeclaration() && NextPart < Parts)
      callRuntime(B, "block_place", {Generic(Address), Bytes, Generic(G), B.getInt32(NextPart++)});
    else
      callRuntime(B, "block_take", {Taken.emplace_back(Generic(Address)), Bytes});
  }
  Value *Finished = nullptr;
  if (!Taken.empty()) {
    Finished =
        Generic(createSharedVariable(*Kernel.getParent(), B.getInt32Ty(), "adpass_finished"));
    callRuntime(B, "block_clear", {Finished, B.getInt32(4)});
  }
  B.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, B.getInt32(0));
  for (BasicBlock &BB : Kernel)
    if (Finished && isa<ReturnInst>(BB.getTerminator())) {
      B.SetInsertPoint(BB.getTerminator());
      Value *Last = callRuntime(B, "block_arrive", Finished, B.getInt32Ty());
      for (Value *Address : Taken)
        callRuntime(B, "block_give_back", {Address, Last});
    }
}

void lowerBlockShadows(Module &M) {
  MapVector<Function *, SmallVector<GlobalVariable *>> ByKernel;
  MapVector<GlobalVariable *, GlobalVariable *> OnHeap;
  if (none_of(M.globals(), isShadowVariable))
    return;
  for (Function &Kernel : make_filter_range(M, isKernel)) {
    uint64_t Bytes = 0;
    SmallVector<GlobalVariable *> Shadows;
    for (GlobalValue *Used : reachableFrom(Kernel))
      if (auto *G = dyn_cast<GlobalVariable>(Used); G && isBlockShared(*G)) {
        if (isShadowVariable(*G))
          Shadows.push_back(G);
        else if (!G->isDeclaration())
          Bytes += alignTo(bytesOf(*G), 16);
        else if (!Kernel.hasFnAttribute(SharedParts))
          Bytes += MaxSharedBytes;
      }
    for (GlobalVariable *G : Shadows)
      if ((Bytes += alignTo(bytesOf(*G), 16)) > MaxSharedBytes || G->isDeclaration())
        OnHeap[G] = nullptr;
    if (!Shadows.empty())
      ByKernel[&Kernel] = Shadows;
  }
  for (auto &[Shadow, Address] : OnHeap)
    Address = redirect(*Shadow);
  for (auto &[Kernel, Shadows] : ByKernel)
    instrument(*Kernel, Shadows, OnHeap);
  for (GlobalVariable *Shadow : OnHeap.keys())
    if (Shadow->removeDeadConstantUsers(); Shadow->use_empty())
      Shadow->eraseFromParent();
}

} // namespace adpass
