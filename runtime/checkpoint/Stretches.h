// The part of a loop that doesn't fit on the tape.
//
// It runs in stretches, each on a tape of its own that the next one takes over. A checkpoint comes
// before each, as long as there is room. The reverse sweep undoes the last stretch, and then has
// the one before it replayed from the nearest checkpoint. A replay only leaves its tape behind:
// all other memory is then put back, with the request's outputs and the adjoints that are in it.
//
// pass/checkpoint makes the calls.
#pragma once

#include "checkpoint/Journal.h"
#include "checkpoint/Pool.h"

namespace adpass::runtime {

/// How floats are rounded. <fenv.h> would need libm.
struct Rounding {
  static Rounding current();
  void use() const;

  uint32_t Vector;
  uint16_t X87;
};

struct Stretches {
  /// Runs a stretch. Returns the record of its last trip, or null if the loop has ended.
  using Runner = char *(void *Variables, Stretches *);

  /// How far a run has come in the log, in the changes, and in its watched accesses.
  struct Position {
    size_t Log, Changes, Watches;
  };
  struct Checkpoint {
    size_t Stretch;
    unsigned Level; ///< How many others have made way for it.
    Position At;
    Journal Memory;
  };
  struct End {
    uint64_t Trip;
    size_t Log;
  };
  /// What a watched access found to have been written by unknown code.
  struct Change {
    size_t Watch;
    Line Bytes;
  };
  struct Range {
    char *Start, *End;
    bool contains(Range Part) const { return Part.Start >= Start && Part.End <= End; }
  };

  Journal &journal() const { return Checkpoints[Checkpoints.Size - 1].Memory; }
  size_t held() const;
  void begin();
  void wait() const;
  void drop();
  void push(size_t Stretch, unsigned Level);
  void merge(size_t Index);
  unsigned makeRoom();
  void startJournal();
  char *replay(size_t Stretch);
  void checkBudget() const;

  Tape Own; ///< Comes first, so that generated code can pass one pointer for both.
  Runner *Run;
  void *Variables;
  char *LastOfPrefix; ///< The record of the last trip that is on the request's tape.
  size_t Room;
  Rounding Mode = Rounding::current(); ///< The code after the loop may change it.

  /// A stretch ends after this trip, or once it has used more than this of its tape.
  uint64_t LastTrip = ~uint64_t{0};
  size_t Limit = 0;
  bool IsReplay = false;
  Array<End> Ends = {}; ///< Of the stretches that are yet to be replayed.

  Array<Checkpoint> Checkpoints = {};
  size_t Slots = 0; ///< How many of them there may be, once that is known.
  Journal Now = {}; ///< What a replay has written over.
  FreshBytes Fresh = {};
  Range Newest[16] = {}; ///< Some of those.
  /// What some accesses have seen of the current journal, so that most needn't ask again.
  Range Seen[64] = {};

  /// The results of what only the first run does.
  Array<char> Log = {};
  Array<Change> Changes = {};
  Position Place = {};
  /// The watched bytes that were touched since unknown code last ran, and all as they were then.
  Journal Recent = {}, Known = {};

  Pool Blocks = {};
  Array<Range> Shadows = {}; ///< From the pool, in this stretch.
  void (*WaitForDevice)() = nullptr;

  /// Makes the current stretch the last, since it does what can't be done again.
  void stopCutting() { Limit = ~size_t{0}; }
};

[[noreturn]] inline void failToReplay() {
  __adpass_fail("a checkpointed loop went another way when it was run again; compile with "
                "-mllvm -adpass-memory-budget=unlimited");
}

ADPASS_API void __adpass_stretch_save(Stretches *S, char *Start, size_t Bytes, size_t Rows,
                                      ptrdiff_t Pitch);

} // namespace adpass::runtime
