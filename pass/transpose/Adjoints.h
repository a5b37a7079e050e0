// The transpose of each linear step.
#pragma once

#include "transpose/Barriers.h"

namespace adpass {

/// What a call in the forward sweep leaves for the reverse sweep.
struct ForwardCall {
  Function *Reverse;
  unsigned NumPrimal;
  Value *Frame;
};

class Adjoints {
public:
  Adjoints(const LinearFunction &Linear, const Sweeps &Out,
           const DenseMap<Instruction *, ForwardCall> &Calls, const Barriers &Threads,
           IRBuilderBase &B)
      : Linear(Linear), Out(Out), Calls(Calls), Threads(Threads), B(B) {}

  /// Emits the transposes of the steps of \p BB, last first, apart from its phis.
  void transposeBlock(BasicBlock &BB);

  /// Adds \p Amount to the adjoint of \p Tangent. Null stands for zero throughout.
  void add(Value *Tangent, Value *Amount);
  /// The adjoint of \p Tangent, which starts again from zero.
  Value *take(Value *Tangent);
  /// Makes the additions so far visible in other blocks.
  void flush();

private:
  void transpose(Instruction &I, const Step &S);
  void transposeValue(Instruction &I, const Step &S, Value *Adjoint);
  void transposeCall(CallBase &Call);
  void transposeCustom(const CustomCall &C);
  void transposeMap(CallBase &Call, const Step &S);
  void transposeWait(CallBase &Call);
  Value *access(Instruction &I, const Step &S, Value *Amount);
  Value *variableFor(Value *Tangent);

  const LinearFunction &Linear;
  const Sweeps &Out;
  const DenseMap<Instruction *, ForwardCall> &Calls;
  const Barriers &Threads;
  IRBuilderBase &B;
  /// Additions within the current block stay in SSA values; the rest go through variables.
  MapVector<Value *, Value *> Pending;
  DenseMap<Value *, Value *> Variables;
  DenseMap<std::pair<Value *, unsigned>, Value *> ResultSeeds;
};

/// Whether the reverse sweep has anything to do for \p I.
bool hasTranspose(const Instruction &I, const Step &S);

} // namespace adpass
