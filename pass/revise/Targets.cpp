// What the analyses can say about where an indirect call goes.

#include "revise/Revise.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

bool removeCandidates(Program &P, const Activity &Active) {
  SmallVector<ICmpInst *> Tests;
  for (Function *F : P.Functions)
    for (Instruction &I : instructions(F))
      if (const Function *Candidate = candidateOf(I))
        if (all_of(Active.Pointers.targets(I.getOperand(0)), [&](const Place &At) {
              return At.Obj->Origin != Candidate && (At.Obj->isReadOnly() || At.Obj->isLocal());
            }))
          Tests.push_back(cast<ICmpInst>(&I));
  for (ICmpInst *Test : Tests) {
    Test->replaceAllUsesWith(ConstantInt::getBool(Test->getType(), !Test->isTrueWhenEqual()));
    Test->eraseFromParent();
  }
  if (!Tests.empty())
    removeDeadCode(P);
  return !Tests.empty();
}

/// Whether the candidates beside the fallback \p Call allocate memory that needs a shadow.
static bool allocatesShadowed(const CallBase &Call, const Activity &Active) {
  return any_of(Call.users(), [&](const User *Merged) {
    return any_of(Active.Pointers.targets(Merged), [&](const Place &At) {
      return At.Obj->Kind == Object::Heap && Active.is(*At.Obj, Activity::Shadowed);
    });
  });
}

bool decideFallbacks(Program &P, const Activity &Active) {
  SmallVector<std::pair<CallBase *, bool>> Decisions;
  for (Function *F : P.Functions)
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I); Call && isUndecided(*Call))
        Decisions.emplace_back(Call, !isDetached(I) && (Active.isGivenDerivatives(*Call) ||
                                                        Active.visibleGlobal() ||
                                                        allocatesShadowed(*Call, Active)));
  for (auto [Call, Stops] : Decisions) {
    decideFallback(*Call, Stops);
    P.MayLackTargets |= Stops;
  }
  return !Decisions.empty();
}

} // namespace adpass
