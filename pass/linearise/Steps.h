// Linearise: what each instruction means for derivatives, said once for both modes.
//
// Beside each primal instruction go the steps that compute its tangents. They are ordinary IR, so
// the result is already the forward-mode derivative; reverse mode transposes the steps listed here.
//
//   %y = fmul %a, %b          %dy = fadd (scale %da, %b), (scale %db, %a)     Scale, Scale, Add
//   store %y, %p              store %dy, %dp                                  Store
//
// A tangent is a scalar, until widen() makes it a vector of directions. A struct, a vector or an
// integer has one for each float in it, and a shadow pointer for each pointer, so moving bytes
// around takes no step at all. The code that computes shadow pointers is not listed: it is
// structural, and runs forwards in both modes.
#pragma once

#include "linearise/Region.h"
#include "llvm/ADT/MapVector.h"

namespace adpass {

struct Step {
  enum KindTy {
    // Linear in the floating operands; any others are primal.
    Add,
    Negate,
    Scale, ///< Operand 0 times the primal operand 1.
    Select,
    Cast,
    Phi,
    Insert,  ///< Into a lane of a vector of directions that has no value yet.
    Extract, ///< From such a lane.
    Load,
    Store,
    Accumulate,
    Exchange,
    Elect, ///< Stores a tangent if its primal, the last operand, is the one that memory holds.
    Shuffle,
    Copy,   ///< Of a region's floats, and structurally of its pointers.
    Zero,   ///< Of a region's floats.
    Drain,  ///< Of a region's floats, from its source into its destination.
    Call,   ///< To a linear function. Floating arguments after the primal ones are tangents.
    Launch, ///< Of a kernel, which is given the shadow of its pack.
    Custom, ///< A call to the first half of a program's own rule.
    Map,    ///< A call to a linear map of the runtime's.
    Result, ///< Extracts a tangent from what a Call returns.
    Pack,   ///< Inserts a tangent into what its function returns.

    // Primal or structural instructions that reverse mode must know about.
    Order,   ///< A barrier, a lock in a team, or a wait among the host and its streams.
    Opaque,  ///< Unknown code, which may be either.
    Local,   ///< A shadow alloca.
    Release, ///< Frees what the reverse sweep may still use.
    Tape,    ///< Manages the tape of a nested request, whose contents must last as long as ours.
    Check    ///< Of the status of a Copy or Zero.
  };

  KindTy Kind;
  bool Shared = false; ///< Other threads may touch the same shadow.
  std::optional<Region> Bytes = std::nullopt;
  Instruction *Contest = nullptr; ///< The atomic minimum or maximum of an Elect.
  bool OfCaller = false; ///< What is released may be floats whose shadow the caller supplied.
  bool InPlace = false;  ///< A Custom step may write what it reads.
  bool Keeps = false;    ///< The forward sweep must keep something for the transpose of a Map.
};

/// A function that takes its primal's parameters, then their tangents and shadow pointers. If its
/// result has any, it returns a struct of the result and them.
struct LinearFunction {
  Function *F;
  unsigned NumPrimal;
  bool PacksResult;
  DenseMap<Instruction *, Step> Steps = DenseMap<Instruction *, Step>();
  SetVector<Instruction *> Added = {}; ///< All that isn't the primal's, steps or not.

  /// The steps in program order, since the map's own order differs from run to run.
  SmallVector<std::pair<Instruction *, Step>, 0> orderedSteps() const;
  bool has(Step::KindTy Kind) const {
    return any_of(Steps, [&](const auto &Each) { return Each.second.Kind == Kind; });
  }
};

/// Replaces the functions of \p P that handle derivatives with linear ones, the root first.
SmallVector<LinearFunction, 0> linearise(Program &P, const Activity &Active, Diagnostics &Diags);

/// Removes the calls in which bodies state maps, once \p F has the steps that they stand for.
void removeStatedMaps(Function &F);

/// Gives the \p Linear functions of \p P that many directions at once.
void widen(Program &P, MutableArrayRef<LinearFunction> Linear, unsigned Width);

/// Makes the steps work on labels, which \p Join combines, instead of numbers.
void useLabels(LinearFunction &L, Function &Join, Diagnostics &Diags);

} // namespace adpass
