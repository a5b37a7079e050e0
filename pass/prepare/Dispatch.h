// Indirect and virtual calls become a choice among the functions of the module that they may reach:
//
//   call %p(x)   =>   %p == @f ? call @f(x) : %p == @g ? call @g(x) : call %p(x)
//
// The last of those is the fallback. It is made as written if it is given no active data, and
// otherwise stops the program.
#pragma once

#include "support/IR.h"
#include "llvm/ADT/StringMap.h"

namespace adpass {

/// The functions that the indirect calls under one request are tried against.
struct Candidates {
  StringMap<Function *> Tried;
  /// Those that turned out to have no derivative, and why.
  DenseMap<const Function *, std::string> Rejected;
};

/// Rewrites the indirect calls of \p F that haven't been yet, and says whether there were any.
bool dispatchIndirectCalls(Function &F, Candidates &All);

/// Whether \p Call is a fallback about which nothing is decided yet. The analyses pass over it.
bool isUndecided(const CallBase &Call);

/// The candidate that \p I compares a pointer with, if it is such a test; or null.
const Function *candidateOf(const Instruction &I);

/// Makes such a fallback an ordinary call, or else a stop.
void decideFallback(CallBase &Call, bool Stops);

/// Why some functions that \p Call may reach are no candidates, as the end of a message; or "".
StringRef rejectionsAt(const CallBase &Call);

} // namespace adpass
