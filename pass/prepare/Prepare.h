// Prepare: private, simplified copies of all that a request calls.
#pragma once

#include "prepare/Dispatch.h"
#include "requests/Request.h"
#include "llvm/ADT/MapVector.h"

namespace adpass {

/// The code under one request. Only these functions call each other.
///
/// Each has scalar arithmetic, at most one return, no `byval` parameter, a debug location on every
/// instruction, and a block of its own after every invoke. Its loops are in LCSSA form, with a
/// preheader and one latch, through which every path to the return leaves.
struct Program {
  Entry Root;
  SmallVector<Function *> Functions; ///< The root is the first.
  /// The shadow of each variable that has been given one.
  MapVector<const Value *, GlobalVariable *> Shadows = {};
  GlobalVariable *Overlay = nullptr; ///< Holds the overlay, if there is one.
  Function *SecondHalf = nullptr;    ///< The root's reverse sweep, in split mode.
  /// What calls the program's own rules. The stages see these as unknown code.
  SmallVector<Function *, 0> Adaptors = {};
  bool MayLackTargets = false; ///< Some indirect call stops if it leaves the module.
};

/// Each function is given to \p ServeRequests before it is copied. Indirect calls are dispatched if
/// there are \p Targets.
Program prepare(const Entry &Root, Mode Direction, function_ref<void(Function &)> ServeRequests,
                Candidates *Targets, Diagnostics &Diags);

/// Removes what constant conditions cut off, and restores the form of \p P.
void removeDeadCode(Program &P);

/// Removes from a function the debug info that prepare() made up for it, if it did.
void stripMadeUpLocations(Function &F);

} // namespace adpass
