// A tile is a shared variable that each trip of an outermost loop fills anew, before any of it is
// read. It carries nothing from trip to trip, so a block that replays a trip together can fill it
// again.
#pragma once

#include "transpose/Sweeps.h"

namespace adpass {

/// The stores that fill \p G, if it is a tile of \p L.
std::optional<SmallVector<Instruction *>> fillsOfTile(const GlobalVariable &G, const LoopPair &L);

/// Makes the reverse loop of \p L start when the block has left \p L, and leave its tiles as \p L
/// did.
void restoreTiles(ArrayRef<Instruction *> Fills, const LoopPair &L);

} // namespace adpass
