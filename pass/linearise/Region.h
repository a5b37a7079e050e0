// The shadow bytes that a copy or a fill works on, and how the runtime is told about them.
#pragma once

#include "analyse/Activity.h"
#include "rules/Library.h"
#include "llvm/IR/ValueHandle.h"

namespace adpass {

struct Region {
  Instruction *Primal; ///< Supplies the rows, pitches and stream, if it has any.
  const Layout *Contents;
  WeakTrackingVH Dest, Source, Bytes; ///< The length is in the units that the primal counts.
  bool Ambiguous = false;             ///< Some bytes of unknown type may carry derivatives.
  bool OwnDest = false;               ///< The caller has no part in the destination.
  bool Tags = false;                  ///< See Types::tagsFloats().
  Value *Described = nullptr;         ///< A runtime::Layout, in place of that of Contents.

  bool isCuda() const;
  /// Whether its bytes have several types, which the runtime can tell apart.
  bool isFoundAtRunTime() const;
  /// Its runtime::Layout.
  Value *layout() const;
  /// Calls the runtime's function \p Name, or `cuda_` \p Name, on the region.
  CallInst *call(IRBuilderBase &B, const Twine &Name, Value *Tape = nullptr) const;
};

/// The stream that a CUDA call works on, whether it names one or not.
Value *streamOf(IRBuilderBase &B, CallBase &Call);

} // namespace adpass
