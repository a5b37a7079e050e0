// Where stored values lie on the tape.
//
// A loop whose length is known on entry reserves one array for each value, so both sweeps index by
// their counter and can be vectorised. Any other loop takes a frame for each trip, linked to the
// one before. A function other than the root has one frame, which its caller keeps for it.
#pragma once

#include "storage/Storage.h"

namespace adpass {

class Frame {
public:
  /// Stores \p Values in the forward sweep: those of a trip of \p L, or of a call if that is null.
  Frame(const Sweeps &S, LoopPair *L, ArrayRef<Value *> Values);

  /// Loads \p V in the reverse sweep, or returns null if it wasn't stored.
  Value *load(IRBuilderBase &B, Value *V) const;

  /// What it takes of the tape.
  uint64_t bytes() const;

private:
  void layOut(SmallVectorImpl<Value *> &Values);
  void storeInArrays(ArrayRef<Value *> Values, Value *Tape);
  void storeInRecord(ArrayRef<Value *> Values, Value *Tape);
  void link(Instruction &Record);
  Align alignmentOf(const Value *V) const;

  const Sweeps &S;
  LoopPair *L;
  const DataLayout &DL;
  uint64_t Size = 0;
  DenseMap<Value *, uint64_t> Offsets;
  DenseMap<Value *, Value *> Arrays;
  Value *ReverseRecord = nullptr;
};

} // namespace adpass
