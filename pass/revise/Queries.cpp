#include "revise/Revise.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

bool answerQueries(Program &P, const Activity &Active) {
  SetVector<Function *> Changed;
  for (Function *F : P.Functions)
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (const LibraryCall *Known = findLibraryCall(I); Known && Known->Does == Role::Query) {
        const bool Answer = Active.reaches(*I.getOperand(0), Activity::Active);
        I.replaceAllUsesWith(ConstantInt::getBool(I.getType(), Answer));
        I.eraseFromParent();
        Changed.insert(F);
      }
  for (Function *F : Changed)
    runPasses(*F, "instsimplify,simplifycfg,sroa,adce");
  if (!Changed.empty())
    removeDeadCode(P);
  return !Changed.empty();
}

} // namespace adpass
