//===- Collectives.h - What the scheduler tells waiting threads -----------===//

#ifndef ADPASS_TOOLS_EMU_RUNTIME_COLLECTIVES_H
#define ADPASS_TOOLS_EMU_RUNTIME_COLLECTIVES_H

#include "runtime/Grid.h"

namespace adpass::emu {

/// Ends the waits in which only this thread was missing.
void noteExit(Thread &Gone);

/// A lane is switched out without waiting for anything. It may be spinning on another lane.
void noteDelay(Warp &W);

/// Says what the block's threads are waiting for, and stops the program.
[[noreturn]] void reportDeadlock(Block &Stuck);

} // namespace adpass::emu

#endif // ADPASS_TOOLS_EMU_RUNTIME_COLLECTIVES_H
