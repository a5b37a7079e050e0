// What is certain about how values differ between the threads of a launch.
//
// It looks through calls and simple variables, since the code around a request hasn't been
// optimised yet. Where it can't tell, threads are taken to differ in any way.
#pragma once

#include "analyse/Affine.h"
#include "requests/Request.h"

namespace adpass {

/// Whether \p V is the same in every thread of the grid, whenever it is computed.
bool isCommon(const Value &V);

/// Whether all the threads of a block that make the request \p Root come to each of its \p Blocks
/// equally often.
bool isReachedTogether(ArrayRef<BasicBlock *> Blocks, const Entry &Root);

/// An address that no two threads of a one-dimensional launch have: a common base, plus a multiple
/// of `blockIdx.x * blockDim.x + threadIdx.x`, plus any multiple of the grid's size. The
/// arithmetic is taken not to wrap.
class OwnElement {
public:
  static std::optional<OwnElement> of(const Value &Address, const DataLayout &DL);

  /// Whether one thread's may be another's \p Other. Different arrays are taken not to overlap,
  /// unless they are indexed as neighbours.
  bool mayMeet(const OwnElement &Other) const;

private:
  Affine Base;
  int64_t Stride;
  OwnElement(Affine Base, int64_t Stride) : Base(std::move(Base)), Stride(Stride) {}
};

/// Whether \p F reads the thread's or the block's index along y or z.
bool usesRows(const Function &F);

} // namespace adpass
