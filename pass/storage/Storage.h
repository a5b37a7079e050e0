// Plan storage: make legal each use of a primal value in the reverse sweep.
//
// A value outside all loops of the root simply stays alive. Any other is recomputed where it is
// used, or stored in a frame on the tape; Policy chooses, and Frames does the storing. Snapshots
// first spare it the loads that a nest repeats.
//
// A loop is also tried for Replay, which needs no tape: each trip is run again just before it is
// undone. On a device it starts from a state that Checkpoints recovers. The host only replays a
// loop that has no state, since its tape is cheap and a later stage bounds it.
#pragma once

#include "support/Remarks.h"
#include "transpose/Sweeps.h"

namespace adpass {

void planStorage(Sweeps &S, Remarks &Said);

/// Tells apart the runs of primal code within a pair of sweeps: the forward sweep, each replay of a
/// loop's body, and the reverse sweep. A use that crosses from one to another needs a plan.
class Runs {
public:
  static constexpr unsigned Forward = 0, Reverse = 1;

  unsigned create() { return ++Latest; }
  void assign(const BasicBlock *BB, unsigned Run) { RunOf[BB] = Run; }

  /// The block in which \p U needs its value.
  static BasicBlock *blockOf(const Use &U) {
    auto *User = cast<Instruction>(U.getUser());
    auto *Phi = dyn_cast<PHINode>(User);
    return Phi ? Phi->getIncomingBlock(U) : User->getParent();
  }

  bool crosses(const Use &U) const {
    const auto *Def = dyn_cast<Instruction>(U.get());
    return (Def ? RunOf.lookup(Def->getParent()) : Forward) != RunOf.lookup(blockOf(U));
  }
  bool isDemanded(const Value &V) const {
    return any_of(V.uses(), [&](const Use &U) { return crosses(U); });
  }

private:
  DenseMap<const BasicBlock *, unsigned> RunOf;
  unsigned Latest = Reverse;
};

/// The step of \p V if it is an induction variable of \p L, whose blocks are \p InLoop.
Instruction *inductionStep(Value &V, const LoopPair &L, const BlockSet &InLoop);

/// About how many bytes a trip of \p L would store, apart from its inner loops, if the values for
/// which \p IsFree holds cost nothing.
uint64_t bytesToStore(const LoopPair &L, const Runs &Run,
                      function_ref<bool(Value *)> IsFree = nullptr);

/// The value that an induction variable with \p Step has on trip number \p Trip.
Value *inductionAt(IRBuilderBase &B, Instruction &Step, const LoopPair &L, Value *Trip);

/// Whether \p I loads the frame that the call before it has left.
bool isFrameOfCall(const Instruction &I);

/// Clones \p I for another run, without the facts that only held in the first.
Instruction *cloneForRerun(const Instruction &I);

} // namespace adpass
