// Plan storage: make legal each use of a primal value in the reverse sweep.
//
// A value outside all loops of the root simply stays alive. Any other is recomputed where it is
// used, or stored in a frame on the tape; Policy chooses, and Frames does the storing. On a device,
// a loop is first tried for Replay, which needs no tape: each trip is run again just before it is
// undone, from a state that Checkpoints recovers.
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

/// The value that an induction variable with \p Step has on trip number \p Trip.
Value *inductionAt(IRBuilderBase &B, Instruction &Step, const LoopPair &L, Value *Trip);

/// Clones \p I for another run, without the facts that only held in the first.
Instruction *cloneForRerun(const Instruction &I);

} // namespace adpass
