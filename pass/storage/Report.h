// The remarks that say what the reverse sweep stores, and what it recomputes.
#pragma once

#include "storage/Replay.h"
#include "support/Remarks.h"

namespace adpass {

/// Says that each trip of the loop of \p Body is run again, and from what.
void reportReplay(const Slice &Body, Remarks &Said);

/// Says after how many bytes of tape \p L turns to checkpoints.
void reportAllowance(const LoopPair &L, uint64_t Bytes, Remarks &Said);

/// Says why it can't. That is a warning if it may break the user's \p Budget.
void reportObstacle(const LoopPair &L, bool Budget, Remarks &Said);

/// Says that \p Load reads a copy on the tape.
void reportSnapshot(const Instruction &Load, Remarks &Said);

/// Says which values of a trip of \p L, or of a call if that is null, are \p Stored on the tape,
/// in \p Total bytes, and which others of those that are \p Demanded are recomputed.
void reportFrame(const LoopPair *L, ArrayRef<Value *> Demanded, ArrayRef<Value *> Stored,
                 uint64_t Total, Remarks &Said);

} // namespace adpass
