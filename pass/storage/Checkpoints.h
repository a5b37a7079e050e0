// Recovers the states of a loop, last first, in a fixed amount of stack memory.
//
// The forward sweep keeps only the first state. The reverse loop has a stack of states, each with
// its trip number. To get the state of trip k it runs the loop on from the top of the stack, pushes
// a state wherever the runtime's binomial schedule says, and pops that of trip k:
//
//   while (trips[top] != k) {
//     state = states[top], trip = trips[top]
//     repeat checkpoint_stride(k - trip, free slots) times: state = body(state, trip++)
//     states[++top] = state, trips[top] = trip
//   }
//   return states[top--]
//
// With s slots, running each trip t times more is enough for C(s + t, t) trips.
#pragma once

#include "storage/Replay.h"

namespace adpass {

/// Whether the state of \p Body is small enough.
bool canCheckpoint(const Slice &Body);

/// Emits, at the start of a reverse trip, code that restores the arrays of \p Body and yields the
/// values of its phis.
SmallVector<Value *> recoverState(const Slice &Body, IRBuilderBase &B);

} // namespace adpass
