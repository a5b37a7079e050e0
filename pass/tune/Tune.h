// Tune: rearrange the loops of a finished derivative, so that the host's vectoriser can take them.
//
// A mirror image keeps the order of its primal, which is often the wrong one. These rewrites use
// what LLVM can't know: additions to shadows commute, a zero seed adds nothing, and a repeatable
// load sees no store. None changes the primal's arithmetic.
#pragma once

#include "analyse/Extents.h"
#include "llvm/Analysis/BasicAliasAnalysis.h"
#include "llvm/Analysis/TypeBasedAliasAnalysis.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace adpass {

void tuneLoops(Function &F);

/// A reverse loop counts down in a block of its own. Without that, it tests at its end.
void foldLatches(Function &F);

/// `*p += ...`, by sums that may be reordered.
struct Accumulation {
  LoadInst *Load;
  StoreInst *Store;

  static std::optional<Accumulation> endingAt(Instruction &I);
  /// Whether nothing is written between the load and the store.
  bool isTight() const;
};

/// The loads and stores of some blocks.
struct Accesses {
  /// Returns false if \p BB has some other effect.
  bool add(BasicBlock &BB);

  SmallVector<Instruction *> Plain;
  SmallVector<Accumulation> Sums;
};

/// The analyses of one function, for rewrites that plan all their changes before they make any.
class Tuner : public Extents {
public:
  /// Pairs of accesses whose extents must not overlap at run time.
  using Checks = SmallVector<std::pair<Instruction *, Instruction *>>;

  explicit Tuner(Function &F);

  /// The innermost loops that are one block, and whose trips are known on entry.
  SmallVector<Loop *> simpleLoops();
  /// The constant number of bytes by which \p Access moves on each trip of \p L.
  std::optional<int64_t> stepOf(Instruction &Access, const Loop &L);

  /// Whether \p A and \p B may change places, whatever their trips of \p L, given \p Needed.
  bool commute(Instruction &A, Instruction &B, const Loop &L, Checks &Needed);
  /// These compute something in the preheader of \p L.
  Value *expand(const SCEV *S, const Loop &L);
  Value *passes(const Checks &Needed, const Loop &L);
  Value *expand(const SCEV *S, Instruction &Before) {
    return Expander.expandCodeFor(S, nullptr, &Before);
  }

private:
  std::optional<Extent> extentOver(Instruction &Access, const Loop &L);

  BasicAAResult Basic;
  TypeBasedAAResult TypeBased = TypeBasedAAResult(ADPASS_TYPE_BASED_ARGS);
  AAResults AA;
  SCEVExpander Expander;
};

/// Makes \p L run only if \p Condition holds, and a copy of it otherwise. Returns the copy's latch.
BasicBlock &versionLoop(const Loop &L, Value *Condition);
/// Spares LLVM and later rewrites the loop that ends in \p Latch, which will seldom run.
void keepScalar(BasicBlock &Latch);

// The rewrites, in their order. Each says whether it has changed the function.
bool assumeShadows(Tuner &T);
bool interchangeLoops(Tuner &T);
bool gatherStencils(Tuner &T);
bool skipZeroSeeds(Tuner &T);
bool separateArrays(Tuner &T);

} // namespace adpass
