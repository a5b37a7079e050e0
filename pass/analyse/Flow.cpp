#include "analyse/Flow.h"

#include "rules/Library.h"
#include "rules/Masks.h"

namespace adpass {

Type *registerType(const Value &V) {
  const auto *Return = dyn_cast<ReturnInst>(&V);
  return Return ? Return->getFunction()->getReturnType() : V.getType();
}

static Transfer copyOf(CallBase &Call, const LibraryCall &Known) {
  auto End = [&](Param Pointer, Param Pitch) {
    const Value *Distance = Known.get(Call, Pitch);
    return Side{Known.get(Call, Pointer), true, 0, Distance ? knownFactor(Distance) : 0};
  };
  const Side To = End(Dest, DestPitch);
  const Value *Length = Known.get(Call, Bytes);
  const auto *Fixed = dyn_cast<ConstantInt>(Length);
  return {&Call,
          To,
          Known.Does == Role::Fill ? To : End(Source, SourcePitch),
          Fixed ? Fixed->getZExtValue() * Known.Unit : Transfer::Unbounded,
          knownFactor(Length) * Known.Unit,
          Known.get(Call, FloatsOf),
          Known.get(Call, PointersOf)};
}

SmallVector<Transfer, 2> transfersOf(Instruction &I) {
  SmallVector<Transfer, 2> Out;
  auto Add = [&](Side To, Side From) {
    const Value *Register = To.InMemory ? From.V : To.V;
    if (const uint64_t Size = sizeOf(registerType(*Register), I.getDataLayout()))
      Out.push_back({&I, To, From, Size});
  };
  if (const auto All = movesOf(I)) {
    for (const Move &M : *All)
      if (M.Size && !isa<ConstantData>(M.From))
        Out.push_back({&I, {&I, false, M.ToOffset}, {M.From, false, M.FromOffset}, M.Size});
  } else if (isa<BinaryOperator>(I)) {
    for (const Use *Masked : maskedOperands(I))
      if (!isa<ConstantData>(Masked->get()))
        Add({&I, false}, {*Masked, false});
  } else if (auto *Load = dyn_cast<LoadInst>(&I)) {
    Add({&I, false}, {Load->getPointerOperand(), true});
  } else if (auto *Store = dyn_cast<StoreInst>(&I)) {
    Add({Store->getPointerOperand(), true}, {Store->getValueOperand(), false});
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I)) {
    Value *Written = I.getOperand(I.getNumOperands() - 1);
    Add({I.getOperand(0), true}, {Written, false});
    Out.push_back({&I, {&I, false}, Out[0].To, Out[0].Size});
  } else if (auto *Return = dyn_cast<ReturnInst>(&I); Return && Return->getReturnValue()) {
    Add({&I, false}, {Return->getReturnValue(), false});
  } else if (auto *Call = dyn_cast<CallBase>(&I)) {
    const LibraryCall *Known = findLibraryCall(I);
    if (Known && is_contained({Role::Copy, Role::Fill, Role::Drain}, Known->Does)) {
      Out.push_back(copyOf(*Call, *Known));
      if (Known->Does == Role::Drain) {
        Out.push_back(copyOf(*Call, *Known));
        Out[1].To = Out[1].From;
      }
      if (I.getType()->isPointerTy() && Known->Params.front() == Dest)
        Add({&I, false}, {Known->get(*Call, Dest), false});
    } else if (classify(*Call) == CallKind::Defined) {
      for (auto [Formal, Actual] : zip(calleeOf(*Call)->args(), Call->args()))
        Add({&Formal, false}, {Actual, false});
      if (ReturnInst *Returned = returnOf(*calleeOf(*Call)))
        Add({&I, false}, {Returned, false});
    }
  }
  return Out;
}

} // namespace adpass
