#include "analyse/Revise.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

bool decideFallbacks(Program &P, const Activity &Active) {
  SmallVector<std::pair<CallBase *, bool>> Decisions;
  for (Function *F : P.Functions)
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I); Call && isUndecided(*Call))
        Decisions.emplace_back(Call, Active.isGivenDerivatives(*Call) || Active.visibleGlobal());
  for (auto [Call, Stops] : Decisions) {
    decideFallback(*Call, Stops);
    P.MayLackTargets |= Stops;
  }
  return !Decisions.empty();
}

} // namespace adpass
