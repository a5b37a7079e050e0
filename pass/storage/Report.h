// The remarks that say what the reverse sweep stores, and what it recomputes.
#pragma once

#include "storage/Replay.h"
#include "support/Remarks.h"

namespace adpass {

/// Says that each trip of the loop of \p Body is run again, and from what.
void reportReplay(const Slice &Body, Remarks &Said);

/// Says which values of a trip of \p L, or of a call if that is null, are \p Stored on the tape,
/// and which others of those that are \p Demanded are recomputed.
void reportFrame(const LoopPair *L, ArrayRef<Value *> Demanded, ArrayRef<Value *> Stored,
                 Remarks &Said);

} // namespace adpass
