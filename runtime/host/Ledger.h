// The tallies in which a deterministic reverse kernel sums what it scatters.
#pragma once

#include "KernelInterface.h"
#include "host/History.h"

namespace adpass::runtime {

class Ledger {
public:
  /// Gives each of \p Shadows tallies for the \p Kinds of number, a bit for each.
  Ledger(History &H, const List<Buffer *> *Shadows, uint64_t Kinds, void *Stream);

  /// Adds the tallies to their shadows and clears them, by a launch of \p K's Settle.
  void settle(const Kernel &K);

  char *OnDevice = nullptr; ///< The accounts, or null if there are none.

private:
  void *Stream;
  size_t MostTallies = 0;
};

} // namespace adpass::runtime
