// The bytes that an access touches in all the trips of the loops around it.
#pragma once

#include "support/Analyses.h"
#include "llvm/Analysis/PostDominators.h"

namespace adpass {

/// Rows of bytes, all of which are touched each time that Block is reached, if the guards hold.
struct Extent {
  BasicBlock *Block; ///< The access's own, or the preheader of Over.
  const SCEV *Start, *Bytes, *Rows, *Pitch;
  uint64_t Unit; ///< The bytes of one access, or zero if that varies.
  const Loop *Over = nullptr, *RowLoop = nullptr;
  SmallVector<std::pair<Value *, bool>, 2> Guards = {}; ///< The innermost first.
  bool Rereads = false;                                 ///< The trips of Over share some bytes.
  bool MayBeEmpty = false;                              ///< If so, Bytes isn't positive.
};

/// An extent at run time. Where it is empty, it has one row of no bytes.
struct Span {
  Value *Start, *Bytes, *Rows, *Pitch;
};

class Extents : public Analyses {
public:
  using Expander = function_ref<Value *(const SCEV *)>;

  explicit Extents(Function &F) : Analyses(F), PDT(F) {}

  /// The pointer \p V, or the integer extended to 64 bits, given that nothing on the way to it is
  /// poison. Scalar evolution can't assume that, and so loses track of `a[i * n + j]`.
  const SCEV *exact(Value *V);
  /// How much \p S grows on each trip of \p L, or null if that varies.
  const SCEV *strideOf(const SCEV *S, const Loop &L);
  /// The number of trips of \p L, or null if it isn't known on entry.
  const SCEV *tripsOf(const Loop &L);
  /// What the affine \p S is on trip number \p Trip of \p L.
  const SCEV *at(const SCEV *S, const Loop &L, const SCEV *Trip);

  Extent of(BasicBlock &BB, const SCEV *Start, const SCEV *Bytes);
  /// That of a load or a store.
  Extent of(Instruction &Access);
  /// Extends \p E over the next loop around it.
  std::optional<Extent> widen(Extent E);

  /// Computes \p E where \p B is.
  static Span emit(const Extent &E, IRBuilderBase &B, Expander Expand);

private:
  const SCEV *derive(Value *V);
  const SCEV *askScalarEvolution(const SCEV *S, const BasicBlock &BB);
  bool addGuards(Extent &E, const Loop &L);
  bool takeLongestRow(Extent &E, const Loop &L, const SCEV *Last);

  PostDominatorTree PDT;
  DenseMap<const Value *, const SCEV *> Known;
  DenseMap<const Loop *, const SCEV *> Trips;
  unsigned Depth = 0;
};

} // namespace adpass
