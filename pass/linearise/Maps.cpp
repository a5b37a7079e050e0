// The rule for the linear maps that the bodies of BLAS and MPI state. See runtime/host/Maps.h.

#include "linearise/Lineariser.h"
#include "support/Operations.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

namespace adpass {

void Lineariser::applyMap(CallBase &Call, const LibraryCall &Known) {
  Value *Null = Constant::getNullValue(B.getPtrTy());
  auto DerivativesAt = [&](Value *Pointer) {
    if (!shadowOf(Pointer) || !Active.reaches(*Pointer, Activity::Active))
      return Null;
    const Address At = addressOf(Pointer);
    return unlessConstant(At, At.Shadow, Null);
  };
  Value *From = Known.get(Call, Source);
  checkReadThrough(Call, *From);
  Value *Out = DerivativesAt(Known.get(Call, Dest));
  Value *In = isDetached(Call) ? Null : DerivativesAt(From);
  // Another process takes part in a message whatever this one has.
  const bool Sends = Known.isMessage();
  if (!Sends && (Out == Null || (In == Null && From != Null)))
    return;
  Step S{Step::Map, Active.Threads.isShared(F, *From)};
  S.Keeps = Sends || (Known.get(Call, Coefficient) != Null && !isRepeatable(Call));
  step(repeat(Call, {{Direction, B.getInt32(runtime::Tangents)}, {Dest, Out}, {Source, In}}), S);
}

void removeStatedMaps(Function &F) {
  using namespace PatternMatch;
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (const LibraryCall *Known = findLibraryCall(I);
        Known && Known->isMap() &&
        match(Known->get(cast<CallBase>(I), Direction), m_SpecificInt(runtime::Stated)))
      I.eraseFromParent();
}

} // namespace adpass
