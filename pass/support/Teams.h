// OpenMP's parallel regions, from Prepare until Lower.
//
// A region is a team function: a call to it stands for a fork, and is made by each thread of the
// new team. It takes only pointers and returns nothing. So the stages treat it as any call that
// isn't inlined, and only need to know which memory its threads share.
#pragma once

#include "support/IR.h"

namespace adpass {

constexpr StringLiteral Team = "adpass.team";

inline bool isTeam(const Function *F) { return F && F->hasFnAttribute(Team); }
inline bool isFork(const Value *V) {
  return isa<CallBase>(V) && isTeam(calleeOf(*cast<CallBase>(V)));
}

/// The team functions among \p Functions, and those of \p Functions that they call.
SetVector<Function *> functionsInTeams(ArrayRef<Function *> Functions);

/// \p Start, and those of \p Functions that its own thread calls.
SetVector<Function *> calledBySameThread(Function &Start, ArrayRef<Function *> Functions);

} // namespace adpass
