// Running a trip of a loop again, just before the reverse sweep undoes it.
//
// Only the slice of the body that the reverse sweep depends on is run again, so no side effect is
// repeated. The loop's state is what that slice carries from trip to trip: header phis other than
// induction variables, and the function's own arrays. A loop that only builds a sum has none.
#pragma once

#include "storage/Storage.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace adpass {

class Slice {
public:
  /// The slice of \p L, or nothing if it reads what it can't reproduce.
  static std::optional<Slice> find(const LoopPair &L, const Sweeps &S, const Runs &Run);

  /// Emits trip number \p Trip at \p B, given the values of Phis, and leaves \p B after it. \p Map
  /// receives the copies. Returns the new blocks, apart from the one that \p B ends in.
  SmallVector<BasicBlock *> emit(IRBuilderBase &B, Value *Trip, ArrayRef<Value *> State,
                                 ValueToValueMapTy &Map) const;

  const LoopPair &L;
  SmallVector<PHINode *> Phis;
  SetVector<AllocaInst *> Arrays;
  SmallVector<Instruction *> Fills; ///< The stores to its tiles.

private:
  Slice(const LoopPair &L, bool InStep, bool MayCall)
      : L(L), InLoop(setOf<BlockSet>(L.Blocks)), InStep(InStep), MayCall(MayCall) {}
  void need(Value *V);
  bool close();
  bool readsOwnArrays(Value *Pointer);
  bool readsTile(Value *Pointer);
  bool needWriters();

  const BlockSet InLoop;
  const bool InStep; ///< It runs once, and if it has a barrier the whole block runs it together.
  const bool MayCall;
  SmallPtrSet<const GlobalVariable *, 2> Tiles;
  SmallPtrSet<Instruction *, 32> Needed;
  SmallVector<Instruction *> Pending;
};

struct Replayed {
  SmallVector<BasicBlock *> Blocks;
  std::vector<LoopPair> Inner; ///< The copies of the inner loops, with the same reverse loops.
};

/// Makes the reverse loop of \p L run \p Body on each trip.
Replayed replay(LoopPair &L, const Slice &Body, Runs &Run);

} // namespace adpass
