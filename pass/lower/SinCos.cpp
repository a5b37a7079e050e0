// The derivative of a sine needs the cosine of the same angle. libdevice's sincos gives the bits
// that its sin and cos do, and reduces the angle once. The host's back end pairs them by itself.

#include "lower/Lower.h"

namespace adpass {

void pairSinesWithCosines(BasicBlock &BB) {
  DenseMap<std::pair<Value *, unsigned>, Instruction *> Single;
  for (Instruction &I : make_early_inc_range(BB)) {
    StringRef Name = isa<CallInst>(I) ? cast<CallInst>(I).getCalledOperand()->getName() : "";
    const bool IsSine = Name.consume_front("__nv_sin");
    if ((!IsSine && !Name.consume_front("__nv_cos")) || (!Name.empty() && Name != "f"))
      continue;
    Instruction *Other = std::exchange(Single[{I.getOperand(0), !IsSine}], nullptr);
    if (!Other) {
      Single[{I.getOperand(0), IsSine}] = &I;
      continue;
    }
    IRBuilder<> B(Other);
    Value *Results[] = {createLocal(B, I.getType()), createLocal(B, I.getType())};
    B.CreateCall(BB.getModule()->getOrInsertFunction(("__nv_sincos" + Name).str(), B.getVoidTy(),
                                                     I.getType(), B.getPtrTy(), B.getPtrTy()),
                 {I.getOperand(0), Results[0], Results[1]});
    I.replaceAllUsesWith(B.CreateLoad(I.getType(), Results[!IsSine]));
    Other->replaceAllUsesWith(B.CreateLoad(I.getType(), Results[IsSine]));
    I.eraseFromParent();
    Other->eraseFromParent();
  }
}

} // namespace adpass
