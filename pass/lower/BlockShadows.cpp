// The shadow of a shared variable lies in shared memory too, where there is room. A request can't
// enlarge its launch's dynamic shared memory, and a kernel that has some may have no room at all,
// so then each block takes its shadows from the device heap, and its last thread gives them back.
// Only a kernel that the runtime launches is given more.

#include "lower/Additions.h"
#include "lower/ThreadBlock.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/ReplaceConstant.h"

namespace adpass {

/// What a block can have without asking for more, less some for the heap's addresses.
static constexpr uint64_t MaxSharedBytes = 48 * 1024 - 256;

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

static void instrument(ThreadBlock &Threads,
                       const MapVector<GlobalVariable *, GlobalVariable *> &OnHeap) {
  const uint64_t Parts = Threads.Kernel.getFnAttributeAsParsedInteger(SharedParts, 1);
  unsigned NextPart = 1;
  for (GlobalVariable *G : Threads.Shadows) {
    IRBuilder<> B(Threads.start());
    Value *Bytes = B.getInt32(sizeOf(G->getValueType(), G->getDataLayout()));
    if (G->isDeclaration())
      Bytes = B.CreateUDiv(B.CreateIntrinsic(DynamicSharedSize, ArrayRef<Type *>(), {}),
                           B.getInt32(Parts));
    GlobalVariable *Address = OnHeap.lookup(G);
    if (!Address) {
      callRuntime(B, "block_clear", {generic(B, G), Bytes});
    } else if (G->isDeclaration() && NextPart < Parts) {
      callRuntime(B, "block_place",
                  {generic(B, Address), Bytes, generic(B, G), B.getInt32(NextPart++)});
    } else {
      callRuntime(B, "block_take", {generic(B, Address), Bytes});
      if (!Threads.end())
        continue;
      const auto [AtLast, Lanes] = Threads.last();
      B.SetInsertPoint(AtLast);
      callRuntime(B, "block_give_back", {generic(B, Address), Lanes});
    }
  }
}

void lowerBlockShadows(Module &M, ThreadBlocks &All) {
  if (none_of(M.globals(), isShadowVariable))
    return;
  MapVector<GlobalVariable *, GlobalVariable *> OnHeap;
  SmallVector<ThreadBlock *> Kernels;
  for (Function &Kernel : make_filter_range(M, isKernel)) {
    const ThreadBlock &Threads = *Kernels.emplace_back(&All.of(Kernel));
    const bool IsFull = Threads.HasDynamic && !Kernel.hasFnAttribute(SharedParts);
    uint64_t Bytes = IsFull ? MaxSharedBytes : Threads.OwnBytes;
    for (GlobalVariable *G : Threads.Shadows)
      if ((Bytes += sharedBytes(*G)) > MaxSharedBytes || G->isDeclaration())
        OnHeap[G] = nullptr;
  }
  for (auto &[Shadow, Address] : OnHeap)
    Address = redirect(*Shadow);
  for (ThreadBlock *Threads : Kernels)
    instrument(*Threads, OnHeap);
  for (GlobalVariable *Shadow : make_first_range(OnHeap))
    if (Shadow->removeDeadConstantUsers(); Shadow->use_empty())
      Shadow->eraseFromParent();
}

} // namespace adpass
