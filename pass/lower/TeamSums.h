// Two ways for a host thread to put off its additions to shared shadows until a loop ends.
//
// No other thread can miss them, since it would have to synchronise first. The thread itself may
// take an adjoint meanwhile, and then it takes its own sum for that address too.
#pragma once

#include "support/IR.h"
#include "llvm/Analysis/LoopInfo.h"

namespace adpass {

/// Keeps a sum in a register while its address stays the same.
void holdSums(Function &F);

/// Keeps the sums for a row of addresses in memory of the thread's own, and makes the \p Owned
/// takes plain. Returns the calls whose first argument says whether shared shadows are added to
/// under locks, which is false so far.
SmallVector<CallInst *> openWindows(Function &F, ArrayRef<Instruction *> Owned);

/// Whether \p I reads and clears a shared shadow, or adds to one.
bool isTaking(const Instruction &I);
bool isAdding(const Instruction &I);

/// Whether \p I may see a shared shadow, or let another thread see it, other than by taking it.
bool mayNotice(const Instruction &I);

/// Whether additions can wait until \p L ends.
bool canPutOff(const Loop *L);

SmallVector<Instruction *> allIn(const Loop &L, bool (*Wanted)(const Instruction &));

/// Adds to each \p Ty that \p L takes what was put off for its address. \p Claim emits that.
void serveTakes(IRBuilderBase &B, const Loop &L, Type *Ty, function_ref<Value *(Value *)> Claim);

} // namespace adpass
