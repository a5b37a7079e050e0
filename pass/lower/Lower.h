// Lower: from the operations of support/Operations.h to code for the target.
#pragma once

#include "support/Remarks.h"

namespace adpass {

/// What was generated for one request.
struct Derivative {
  SmallVector<Function *> Functions; ///< The first is called where the request was.
  /// Plain loads and stores may touch its shared shadows, as in forward mode or around a request.
  bool Mixed = false;
};

/// Completes the functions of a derivative, and says whether they are valid IR. Their derivatives
/// are kept, as well as their values, since another request may yet differentiate them.
bool finalise(ArrayRef<Function *> Functions, bool IsSplit);

/// Lowers all the derivatives of \p M.
void lowerDerivatives(Module &M, ArrayRef<Derivative> All, Remarks &Said);

/// The same for a device, choosing how threads add to the shadows that they share.
void lowerForDevice(Module &M, ArrayRef<Derivative> All, Remarks &Said);

/// Picks the cheapest safe way for host threads to do each access of \p D to a shared shadow.
void lowerTeamAccesses(const Derivative &D, Remarks &Said);
/// Turns the calls of \p F, if it is a team function, into forks.
void lowerForks(Function &F);

/// Expands the operations that are the same for every target.
void lowerOperations(const Derivative &D);

/// Expands a scale or a product.
Value *lowerScale(CallInst &Call);
/// Expands a scale that is known to need no guard.
void dropGuard(Instruction &Scale);
/// Has the scales of each long block of \p F share one test, in place of a guard each.
void shareGuards(Function &F);

void pairSinesWithCosines(BasicBlock &BB);

/// Puts the adjoints of a huge \p F in registers. mem2reg would walk all of it for each one.
void promoteIfHuge(Function &F);

/// Cuts up \p F if it would otherwise be slow to compile for the host.
void splitIfHuge(Function &F);

/// Renames what an earlier run linked of the runtime, which the optimiser may have changed since.
void retireRuntime(Module &M);

/// Brings in what \p M needs of the runtime and of libdevice.
void linkLibraries(Module &M);

} // namespace adpass
