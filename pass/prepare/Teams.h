// Brings OpenMP's parallel regions into the form of support/Teams.h.
#pragma once

#include "support/Teams.h"

namespace adpass {

/// Turns the forks of \p F, as the front end left it, into calls of team functions.
void raiseForks(Function &F);

/// If \p F is a team function, has each thread read just once the variables that none of them
/// writes. Their gradients are then summed in registers.
void readCapturesOnce(Function &F);

/// Makes critical sections of the atomic operations on numbers in the teams of \p Functions, unless
/// they all just add. The reverse sweep can only follow the order of threads at a lock.
void lockAtomics(ArrayRef<Function *> Functions);

/// Has a team's reverse sweep keep the order in which its threads came to anything else by which
/// they may synchronise: fences, ordered atomics, volatile flags, and calls of unknown code.
void markOrderings(ArrayRef<Function *> Functions);

} // namespace adpass
