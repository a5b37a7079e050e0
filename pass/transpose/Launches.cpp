#include "transpose/Launches.h"

#include "support/Launch.h"
#include "support/Operations.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

static void record(const Launch &Old, LinearFunction &L, Value *Tape) {
  IRBuilder<> B(Old.Call);
  Value *Null = Constant::getNullValue(B.getPtrTy());
  // The pack of tangents holds adjoints from now on.
  SmallVector<Value *> Args(Old.Call->args());
  Args.insert(&Args[Launch::Tangents], Null);
  Args.append({Null, Tape});
  CallInst *New = callRuntime(B, "launch_record", Args, B.getPtrTy());
  New->copyMetadata(*Old.Call);
  New->setCannotMerge();
  if (L.Steps.erase(Old.Call))
    L.Steps[New] = {Step::Launch};
  Old.Call->eraseFromParent();
}

static bool writesShadowPointers(Instruction &I, const LinearFunction &L) {
  const auto Found = L.Steps.find(&I);
  return isRuntimeCall(I, "cuda_adopt_pointers") ||
         (Found != L.Steps.end() && Found->second.Kind == Step::Copy &&
          Found->second.Bytes->Contents->hasPointers());
}

void recordLaunches(LinearFunction &L, Value *Tape) {
  const BlockSet Returning = returningBlocks(*L.F);
  for (Instruction &I : make_early_inc_range(instructions(L.F))) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || (L.Added.contains(&I) && !writesShadowPointers(I, L) && !CustomCall::of(I)))
      continue;
    IRBuilder<> B(&I);
    const LibraryCall *Known = findLibraryCall(I);
    const bool ByCuda = Known && Known->Memory != Space::Plain;
    if (const std::optional<Launch> Old = Launch::of(I); Old && !Old->isRecord())
      record(*Old, L, Tape);
    else if (ByCuda && (Known->Does == Role::Copy || Known->Does == Role::Fill))
      callRuntime(B, "launch_before_write", {Known->get(*Call, Dest), streamOf(B, *Call), Tape});
    else if (ByCuda && Known->Does == Role::Primal)
      callRuntime(B, "launch_before_write", {Known->get(*Call, Written), streamOf(B, *Call), Tape});
    else if (ByCuda && Known->Does == Role::Free)
      L.Steps.try_emplace(&I, Step{}).first->second.Kind = Step::Release;
    else if (!Known && L.Steps.contains(&I) && Returning.contains(I.getParent()))
      callRuntime(B, "launch_before_unknown", Tape);
  }
}

} // namespace adpass
