// What a marked kernel needs beyond what any device function does.

#include "prepare/Device.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

void replaceVariables(Program &P, Diagnostics &Diags) {
  DenseMap<const Value *, Argument *> Parameters;
  for (auto [Param, Formal] : zip(P.Root.Params, P.Root.F->args()))
    if (Param.StandsFor)
      Parameters[Param.StandsFor] = &Formal;
  for (Function *F : P.Functions)
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      const auto Used = find_if(I.operand_values(), [&](Value *V) { return Parameters.count(V); });
      if (Used == I.operand_values().end())
        continue;
      if (F != P.Root.F || !isa<AddrSpaceCastInst>(I))
        return Diags.error(I, "a recursive function of a marked kernel can't name the variable " +
                                  quote(**Used) + "; pass it as an argument");
      I.replaceAllUsesWith(Parameters.lookup(*Used));
      I.eraseFromParent();
    }
}

void removeOutput(Program &P) {
  for (Function *F : P.Functions)
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (auto *Call = dyn_cast<CallInst>(&I);
          Call && I.use_empty() && Call->getCalledOperand()->getName() == "vprintf")
        I.eraseFromParent();
}

} // namespace adpass
