// A tape is an arena that lives as long as one request. It starts on the stack.
#pragma once

#include "common/Platform.h"

namespace adpass::runtime {

class History;
struct StreamState;

struct Tape {
  char *Start, *Top, *End; ///< Of the current piece.
  Chunk *Chunks;
  Deferred *FirstDeferred, *LastDeferred;
  StreamState *Streams; ///< Null until the reverse sweep gives a device something to do.
  History *Launches;    ///< Null until a marked kernel is launched.
};

static_assert(sizeof(Tape) <= TapeBytes);

ADPASS_API void *__adpass_tape_reserve(Tape *T, size_t Count, size_t Size);
ADPASS_API void *__adpass_tape_defer(Tape *T, void (*Call)(Deferred *), size_t Bytes);

/// Copies \p Value onto a tape.
template <class T> T *place(Tape *On, const T &Value) {
  return static_cast<T *>(
      __builtin_memcpy(__adpass_tape_reserve(On, 1, sizeof(T)), &Value, sizeof(T)));
}

} // namespace adpass::runtime
