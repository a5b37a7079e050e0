// Recovers the states of a loop, last first, in a fixed amount of stack memory.
//
// The forward sweep keeps only the first state. The trips are undone in stretches, whose states are
// all kept. The reverse loop also has a stack of states, each from the start of a stretch. To get
// that of stretch k it runs the loop on from the top of the stack, pushes a state wherever the
// runtime's binomial schedule says, and pops that of k:
//
//   while (numbers[top] != k) {
//     state = states[top], n = numbers[top]
//     repeat checkpoint_stride(k - n, free slots) times: state = stretch(state, n++)
//     states[++top] = state, numbers[top] = n
//   }
//   return states[top--]
//
// With s slots, running each stretch t times more is enough for C(s + t, t) of them.
#pragma once

#include "storage/Replay.h"

namespace adpass {

struct Schedule {
  explicit Schedule(const Slice &Body);

  /// Whether the state is small enough.
  bool fits() const;

  uint64_t StateBytes, Slots;
  uint64_t Stretch; ///< In trips.
};

/// Emits, at the start of a reverse trip, code that restores the arrays of \p Body and yields the
/// values of its phis.
SmallVector<Value *> recoverState(const Slice &Body, IRBuilderBase &B);

} // namespace adpass
