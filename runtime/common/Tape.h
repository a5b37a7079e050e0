// A tape is an arena that lives as long as one request. It starts on the stack.
#pragma once

#include "common/Platform.h"

namespace adpass::runtime {

struct StreamState;

struct Tape {
  char *Start, *Top, *End; ///< Of the current piece.
  Chunk *Chunks;
  Deferred *FirstDeferred, *LastDeferred;
  StreamState *Streams; ///< Null until the reverse sweep gives a device something to do.
};

static_assert(sizeof(Tape) <= TapeBytes);

ADPASS_API void *__adpass_tape_reserve(Tape *T, size_t Count, size_t Size);

} // namespace adpass::runtime
