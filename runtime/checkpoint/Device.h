// Device memory in checkpoints.
#pragma once

#include "host/History.h"

namespace adpass::runtime {

/// Has the stretch whose tape is \p T keep what \p B holds now, unless it has done so.
void saveForReplay(Tape *T, Buffer &B, bool Written);

/// Makes the stretch whose tape is \p T the last.
void forbidReplay(Tape *T);

} // namespace adpass::runtime
