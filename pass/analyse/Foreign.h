// Which memory may be written or freed by something that a replay leaves out: unknown code, the
// libraries of text and time, atomics and volatile accesses.
//
// What such code is given, or has made, is foreign, and a replay keeps away from it. A load gives
// what it gave in the first run, and a store is skipped. That is only sound if all the accesses to
// some bytes agree, so the decision is made for whole objects.
//
// The request's arguments and the global variables stay where they are, and are seldom changed
// behind the loop's back. So they are only watched for changes, at run time. That changes with a
// lock: other threads may then use them at any time, and mustn't meet a replay's writes.
#pragma once

#include "analyse/Activity.h"

namespace adpass {

/// Whether \p I may write to memory that it isn't given, or let another thread's writes be seen.
bool mayWriteAnywhere(const Instruction &I);

/// Marks the accesses and the allocations of \p P that can't simply be run again.
void markForeignAccesses(const Program &P, const Activity &Active);

} // namespace adpass
