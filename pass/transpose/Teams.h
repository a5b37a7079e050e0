// The sweeps of OpenMP teams. See runtime/host/Team.cpp.
#pragma once

#include "transpose/Sweeps.h"

namespace adpass {

/// Takes the \p Own sweeps of one thread of a team, and returns a pair that are called in the same
/// way and fork. Adds their functions to \p P.
Sweeps forkSweeps(const Sweeps &Own, Program &P);

/// Replaces each step that is a lock with the turns that are taken before and after it.
void takeTurns(MutableArrayRef<LinearFunction> Linear, ArrayRef<Sweeps> All);

/// Stops the program if the request is made by a thread whose team its code works with, since the
/// other threads' requests know nothing of this one.
void checkAlone(const Program &P, LinearFunction &Root);

} // namespace adpass
