#include "analyse/Uniformity.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

namespace adpass {

static bool startsToVary(const Instruction &I) {
  // threadIdx.y and z are left out, since a row of a block is usually at least a warp long.
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return Call->isInlineAsm() || Call->getIntrinsicID() == Intrinsic::nvvm_read_ptx_sreg_tid_x ||
           Call->getIntrinsicID() == Intrinsic::nvvm_read_ptx_sreg_laneid;
  return isa<AtomicRMWInst, AtomicCmpXchgInst>(I);
}

Uniformity::Uniformity(const Module &M) {
  SmallVector<const Value *> Pending;
  for (const Function &F : M)
    for (const Instruction &I : instructions(F))
      if (startsToVary(I))
        Pending.push_back(&I);
  // Once a variable varies, so do the pointers into it, and then whatever is loaded through those.
  auto WriteThrough = [&](const Value *Pointer) {
    if (const Value *Local = getUnderlyingObject(Pointer); isa<AllocaInst>(Local))
      Pending.push_back(Local);
  };
  while (!Pending.empty()) {
    const Value *V = Pending.pop_back_val();
    if (!Varying.insert(V).second)
      continue;
    for (const Use &U : V->uses()) {
      const auto *I = cast<Instruction>(U.getUser());
      const auto *Call = dyn_cast<CallBase>(I);
      const Function *Callee = Call ? calleeOf(*Call) : nullptr;
      if (const auto *Store = dyn_cast<StoreInst>(I)) {
        WriteThrough(Store->getPointerOperand());
      } else if (const auto *Copy = dyn_cast<MemTransferInst>(I)) {
        WriteThrough(Copy->getDest());
      } else if (isa<ReturnInst>(I)) {
        for (const User *Caller : I->getFunction()->users())
          if (isa<CallBase>(Caller))
            Pending.push_back(Caller);
      } else {
        if (Callee && U.getOperandNo() < Callee->arg_size())
          Pending.push_back(Callee->getArg(U.getOperandNo()));
        Pending.push_back(I);
      }
    }
  }
}

} // namespace adpass
