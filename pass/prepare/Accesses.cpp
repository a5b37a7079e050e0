#include "prepare/Accesses.h"

#include "requests/Kernels.h"
#include "rules/Library.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

namespace adpass {

using Seen = SmallPtrSet<const Value *, 16>;

static constexpr unsigned Reads = CustomCall::Reads, Writes = CustomCall::Writes,
                          Anything = Reads | Writes | CustomCall::Follows;

static unsigned through(Value &Pointer, Seen &Done);

/// All that the type of \p Param allows.
static unsigned allowedThrough(const Argument &Param) {
  const char Slot = pointerTypes(*Param.getParent())[Param.getArgNo()].first;
  if (runtime::isSlot(Slot, runtime::ToAnything))
    return Anything;
  return runtime::isWritableSlot(Slot) ? Reads | Writes : Reads;
}

static unsigned byCall(CallBase &Call, unsigned Index, Seen &Done) {
  if (isa<MemIntrinsic>(Call))
    return Index ? Reads : Writes;
  if (const LibraryCall *Known = findLibraryCall(Call);
      Known && Known->Does == Role::Inactive && !Known->Params.contains(Written))
    return Reads;
  Function *Callee = Call.getCalledFunction();
  if (!Callee || Index >= Callee->arg_size())
    return Anything;
  if (Callee->hasFnAttribute(OnlyReads))
    return Reads | CustomCall::Follows;
  Argument &Param = *Callee->getArg(Index);
  return classify(Call) == CallKind::Defined ? through(Param, Done) : allowedThrough(Param);
}

static unsigned byUse(Use &U, Seen &Done) {
  auto *I = cast<Instruction>(U.getUser());
  if (isa<GetElementPtrInst, PHINode, SelectInst, AddrSpaceCastInst>(I))
    return through(*I, Done);
  if (isa<LoadInst>(I))
    return I->getType()->isPointerTy() ? Reads | CustomCall::Follows | through(*I, Done) : Reads;
  if (isa<StoreInst, AtomicRMWInst>(I) && U.getOperandNo() == isa<StoreInst>(I))
    return isa<StoreInst>(I) ? Writes : Reads | Writes;
  if (auto *Call = dyn_cast<CallBase>(I))
    return byCall(*Call, U.getOperandNo(), Done);
  auto *Variable = isa<StoreInst>(I) ? dyn_cast<AllocaInst>(I->getOperand(1)) : nullptr;
  if (!Variable || !isAllocaPromotable(Variable))
    return isa<ICmpInst>(I) ? 0 : Anything;
  unsigned All = 0;
  for (User *Access : Variable->users())
    All |= isa<LoadInst>(Access) ? through(*Access, Done) : 0;
  return All;
}

static unsigned through(Value &Pointer, Seen &Done) {
  unsigned All = 0;
  if (Done.insert(&Pointer).second)
    for (Use &U : Pointer.uses())
      All |= byUse(U, Done);
  return All;
}

unsigned accessesThrough(Argument &Pointer) {
  Seen Done;
  return allowedThrough(Pointer) &
         (Pointer.getParent()->isDeclaration() ? Anything : through(Pointer, Done));
}

} // namespace adpass
