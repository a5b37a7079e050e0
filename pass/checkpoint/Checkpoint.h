// Checkpoint: bound the memory of a long loop on the host.
//
// The loop tapes as usual until it has used its allowance. Its other trips are made by a copy in a
// function of its own, a stretch at a time, and only the last stretch stays on a tape:
//
//   mark = used(tape)                            do {
//   do {                                           undo the trip of `record`
//     trip                                         record = record.previous
//     if (used(tape) - mark > allowance) {         if (is_link(record))
//       while (stretch(variables, s)) next(s)        record = replay the stretch before
//       break                                    } while (--trip >= 0)
//     }
//   } while (more)
//
// So a short loop pays for one comparison a trip. The same machine code makes a stretch's first run
// and its replays, which therefore agree to the bit. runtime/checkpoint keeps the state.
#pragma once

#include "Interface.h"
#include "support/Operations.h"
#include "support/Remarks.h"
#include "transpose/Sweeps.h"

namespace adpass {

/// Says which loops of \p Root may be checkpointed, before its storage is planned.
void chooseCheckpoints(Sweeps &Root);

/// Checkpoints those that have turned out to tape something, and adds the new functions to \p P.
void addCheckpoints(Program &P, MutableArrayRef<Sweeps> All, Remarks &Said);

/// Makes the loops of \p F tape all their trips, so that it can be differentiated again.
void removeCheckpoints(Function &F);

// What the files of this stage share.

constexpr uint64_t Unlimited = runtime::DefaultBudget - 1;

/// In bytes, or Unlimited, or runtime::DefaultBudget.
uint64_t memoryBudget();

Rerun rerunOf(Instruction &I);

/// Whether \p I has the runtime keep shadows in step with a copy. Its last arguments are two
/// pointers and a size.
bool isOnShadows(const Instruction &I);

/// Moves the later trips of \p L into the function that it returns. That takes the loop's variables
/// and a runtime::Stretches, which is also its tape.
Function *outlineStretch(const Sweeps &Root, LoopPair &L, uint64_t Allowance);

/// Makes functions fit to be replayed.
class Instrumenter {
public:
  explicit Instrumenter(Program &P) : P(P) {}

  /// The last parameter of \p F is a runtime::Stretches. Its callees are replaced with copies.
  void run(Function &F, const Argument *Variables = nullptr);

private:
  class Visitor;
  Function *copyOf(Function &Callee);

  Program &P;
  DenseMap<Function *, Function *> Copies;
  unsigned Sites = 0;
};

} // namespace adpass
