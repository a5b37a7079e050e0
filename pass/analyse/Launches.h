// What a kernel may touch: as the host guesses from a launch, and as the device knows from its
// code.
#pragma once

#include "KernelInterface.h"
#include "analyse/Types.h"
#include "support/Launch.h"

namespace adpass {

/// Memory that a launch can reach.
struct Reached {
  Place At;
  unsigned Slot; ///< From which.
  char Kind;     ///< Its runtime::Slot, or ToAnything if it is reached through other memory.
  bool Direct;

  /// A kernel has copies of the objects that it is given by value, so it never writes the stack.
  bool isWritable() const { return runtime::isWritableSlot(Kind) && At.Obj->Kind != Object::Stack; }
  bool is(runtime::Slot Other) const { return isSlot(Kind, Other); }
};

/// Follows the pointers in \p Pack, which is one of those of \p L, or null.
SmallVector<Reached> reachedBy(const Launch &L, const Value *Pack, const PointsTo &Pointers);

/// What the program of a kernel's entry does at each of its \p NumPointers pointers. \p Contents
/// may be null if only reads and writes matter.
SmallVector<runtime::Footprint> footprintsOf(const Program &P, unsigned NumPointers,
                                             const PointsTo &Pointers, const Types *Contents);

/// Refuses what a marked kernel may not do, since the host code that launches it wouldn't know.
void checkKernel(const Program &P, ArrayRef<char> Slots, const PointsTo &Pointers,
                 const Types &Contents, Diagnostics &Diags);

/// A replay finds the winner of a minimum or maximum in memory, so it may not look there otherwise.
void checkContests(const Program &P, ArrayRef<runtime::Footprint> Footprints, Diagnostics &Diags);

/// Reports what may go differently in the reverse kernel \p P than it went in the kernel.
void checkReplay(const Program &P, Diagnostics &Diags);

} // namespace adpass
