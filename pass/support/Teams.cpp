#include "support/Teams.h"

#include "llvm/IR/InstIterator.h"

namespace adpass {

SetVector<Function *> calledBySameThread(Function &Start, ArrayRef<Function *> Functions) {
  const auto Own = setOf<SmallPtrSet<Function *, 16>>(Functions);
  SetVector<Function *> Found;
  Found.insert(&Start);
  for (size_t Next = 0; Next < Found.size(); ++Next)
    for (Instruction &I : make_filter_range(instructions(Found[Next]), IsaPred<CallBase>))
      if (Function *Callee = calleeOf(cast<CallBase>(I)); Own.contains(Callee) && !isTeam(Callee))
        Found.insert(Callee);
  return Found;
}

SetVector<Function *> functionsInTeams(ArrayRef<Function *> Functions) {
  SetVector<Function *> Found;
  for (Function *F : make_filter_range(Functions, isTeam))
    insertAll(Found, calledBySameThread(*F, Functions));
  return Found;
}

} // namespace adpass
