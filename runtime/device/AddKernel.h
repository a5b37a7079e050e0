// The kernel with which the host transposes a copy out of device memory.
#pragma once

#include "Interface.h"

namespace adpass::runtime {

/// Add to each number of To the one at the same place in From. The numbers lie in Rows rows, each
/// with Rounds runs of Count numbers, as far as they fit into Bytes.
struct AddJob {
  char *To;
  const char *From;
  uint64_t ToPitch, FromPitch, Rows, Bytes, Rounds, Period;
  Run First;
};

} // namespace adpass::runtime
