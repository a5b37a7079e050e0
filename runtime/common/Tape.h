// A tape is an arena that lives as long as one request. It starts on the stack.
#pragma once

#include "common/Platform.h"

namespace adpass::runtime {

class History;
struct StreamState;
struct Team;
struct Copies;

struct alignas(TapeAlignment) Tape {
  char *Start, *Top, *End; ///< Of the current piece.
  Chunk *Chunks;
  Deferred *FirstDeferred, *LastDeferred;
  StreamState *Streams; ///< Null until the reverse sweep gives a device something to do.
  History *Launches;    ///< Null until a marked kernel is launched.
  size_t Spent;         ///< On earlier pieces, and on memory that is only kept for the tape's sake.
  size_t Budget;
  size_t CutAt;  ///< How much was used when a loop last turned to checkpoints, or zero.
  size_t Spared; ///< How much that loop would have taped.
  Tape *Outer;   ///< The request's tape, if this is that of a stretch.
  Team *Own;     ///< The team of the thread whose tape this is, if any.
  Team *Forked;  ///< Null until this thread forks.
  Copies *Kept;  ///< Null until a matrix is kept.

  size_t used() const { return Spent + (Top - Start); }
  Tape *ofRequest() { return Outer ? Outer : this; }
};

static_assert(sizeof(Tape) == TapeBytes);

/// Stops the program for lack of memory.
[[noreturn]] void failForTape();

ADPASS_API void __adpass_tape_open(Tape *T, size_t Bytes);
ADPASS_API void __adpass_tape_run_deferred(Tape *T);
ADPASS_API void __adpass_tape_close(Tape *T);
ADPASS_API void *__adpass_tape_reserve(Tape *T, size_t Count, size_t Size);
ADPASS_API void *__adpass_tape_defer(Tape *T, void (*Call)(Deferred *), size_t Bytes);

/// Copies \p Value onto a tape.
template <class T> T *place(Tape *On, const T &Value) {
  return static_cast<T *>(
      __builtin_memcpy(__adpass_tape_reserve(On, 1, sizeof(T)), &Value, sizeof(T)));
}

} // namespace adpass::runtime
