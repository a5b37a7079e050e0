// A tile is a shared variable that each trip of a loop fills anew, before any of it is read. It
// carries nothing from trip to trip, so a block that replays a trip together can fill it again.
#pragma once

#include "transpose/Sweeps.h"

namespace adpass {

/// The stores that fill \p G, if it is a tile of \p L.
std::optional<SmallVector<Instruction *>> fillsOfTile(const GlobalVariable &G, const LoopPair &L);

} // namespace adpass
