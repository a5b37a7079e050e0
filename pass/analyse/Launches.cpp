#include "analyse/Launches.h"

#include "rules/Custom.h"
#include "rules/Library.h"
#include "support/Operations.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace adpass {

SmallVector<Reached> reachedBy(const Launch &L, const Value *Pack, const PointsTo &Pointers) {
  SmallVector<Reached> Found;
  for (auto [Slot, Kind] : enumerate(L.slots()))
    for (const Place &Start : Pointers.targets(Pack))
      for (const Object::Field &Field : Start.Obj->Pointers)
        if ((Field.At - Start.At).contains({static_cast<int64_t>(Slot * runtime::SlotBytes), 0}))
          for (const Place &To : Field.Targets)
            // Any integer from the caller's memory might be a pointer, but here it isn't used as
            // one.
            if (Kind != runtime::NoPointer || To.Obj->Beyond != To.Obj)
              Found.push_back({To, static_cast<unsigned>(Slot),
                               Kind == runtime::NoPointer ? char{runtime::ToAnything} : Kind,
                               true});
  DenseSet<std::pair<const Object *, unsigned>> Seen;
  for (size_t I = 0; I < Found.size(); ++I)
    if (const Reached Holder = Found[I]; Holder.is(runtime::ToAnything))
      for (const Object::Field &Field : Holder.At.Obj->Pointers)
        for (const Place &To : Field.Targets)
          if (Seen.insert({To.Obj, Holder.Slot}).second)
            Found.push_back({To, Holder.Slot, runtime::ToAnything, false});
  return Found;
}

namespace {
/// Calls its visitor for each access to the memory of a kernel's arguments.
class AccessFinder {
public:
  /// Takes the instruction, the entry's parameter, whether it points there itself, and the access.
  using Visitor = function_ref<void(Instruction &, unsigned, bool, uint64_t)>;

  AccessFinder(const PointsTo &Pointers, const Types *Contents, Visitor Visit)
      : Pointers(Pointers), Contents(Contents), Visit(Visit) {}
  void run(const Program &P);

private:
  void note(Instruction &I, const Value *Pointer, uint64_t Access, bool Deep = false);
  void visit(Instruction &I);

  const PointsTo &Pointers;
  const Types *Contents;
  Visitor Visit;
  DenseMap<const Object *, unsigned> ByBeyond;
};
} // namespace

void AccessFinder::run(const Program &P) {
  for (const Argument &Arg : P.Root.F->args())
    ByBeyond[Pointers.targets(&Arg).front().Obj->Beyond] = Arg.getArgNo();
  for (Function *F : P.Functions)
    for (Instruction &I : instructions(F))
      visit(I);
}

void AccessFinder::note(Instruction &I, const Value *Pointer, uint64_t Access, bool Deep) {
  for (const Object *Obj : Pointers.reachedFrom(Pointer, Deep))
    if (const auto Found = ByBeyond.find(Obj->Beyond); Found != ByBeyond.end())
      Visit(I, Found->second, isa_and_nonnull<Argument>(Obj->Origin), Access);
}

void AccessFinder::visit(Instruction &I) {
  using namespace runtime;
  for (const Transfer &T : Pointers.transfers(I)) {
    const adpass::Layout *L = Contents ? &Contents->of(T) : nullptr;
    const bool Floats = L && (L->hasFloats() || (L->Gaps && isa<MemTransferInst>(I)));
    if (T.From.InMemory && !isa<MemSetInst>(I))
      note(I, T.From.V, Reads | (L && L->hasPointers() ? ReadsPointers : Reads));
    if (T.To.InMemory)
      note(I, T.To.V,
           Writes | (Floats ? WritesFloats : Writes) | (isExtremum(I) ? Contests : Writes));
  }
  auto *Call = dyn_cast<CallBase>(&I);
  if (const std::optional<CustomCall> C = CustomCall::of(I))
    for (auto [Pointer, Access] : C->pointers())
      note(I, Pointer, Access & CustomCall::Writes ? Reads | Writes : Reads,
           Access & CustomCall::Follows);
  else if (Call && is_contained({CallKind::Opaque, CallKind::Math}, classify(*Call)))
    for (const Value *Arg : Call->args())
      if (Arg->getType()->isPointerTy())
        note(I, Arg, Reads | Writes);
  if (isa<PtrToIntInst>(I) || (isa<ICmpInst>(I) && I.getOperand(0)->getType()->isPointerTy() &&
                               none_of(I.operand_values(), IsaPred<ConstantPointerNull>)))
    for (const Value *Operand : I.operand_values())
      note(I, Operand, ComparesAddress);
}

SmallVector<runtime::Footprint> footprintsOf(const Program &P, unsigned NumPointers,
                                             const PointsTo &Pointers, const Types *Contents) {
  SmallVector<runtime::Footprint> Found(NumPointers);
  auto Note = [&](Instruction &, unsigned Param, bool Direct, uint64_t Access) {
    if (Param && Param <= NumPointers)
      (Direct ? Found[Param - 1].Direct : Found[Param - 1].Beyond) |= Access;
  };
  AccessFinder(Pointers, Contents, Note).run(P);
  return Found;
}

void checkKernel(const Program &P, ArrayRef<char> Slots, const PointsTo &Pointers,
                 const Types &Contents, Diagnostics &Diags) {
  auto Check = [&](Instruction &I, unsigned Param, bool Direct, uint64_t Access) {
    if (!Param && !Direct && Access != runtime::ComparesAddress)
      Diags.error(I, "this address reaches a marked kernel in an integer or a union; pass it as a "
                     "pointer");
    if (!Param || !(Access & runtime::Writes))
      return;
    if (any_of(Pointers.transfers(I),
               [&](const Transfer &T) { return T.To.InMemory && Contents.of(T).hasPointers(); }))
      Diags.error(I, "a marked kernel can't store pointers for later launches; store indices, or "
                     "copy the pointers from the host");
    const char Slot = Slots[Param - 1];
    if (Direct && (!runtime::isWritableSlot(Slot) ||
                   (Slot == runtime::ToIntegers && Access & runtime::WritesFloats)))
      Diags.error(I, "this writes through a parameter whose type tells the host that it doesn't, "
                     "or writes no floating-point numbers; declare the parameter as what it is");
  };
  AccessFinder(Pointers, &Contents, Check).run(P);
}

void checkContests(const Program &P, ArrayRef<runtime::Footprint> Footprints, Diagnostics &Diags) {
  auto Check = [&](Instruction &I, unsigned Param, bool Direct, uint64_t Access) {
    const runtime::Footprint All = Param ? Footprints[Param - 1] : runtime::Footprint{};
    if (((Direct ? All.Direct : All.Beyond) & runtime::Contests) && !isExtremum(I) &&
        (Access & (runtime::Reads | runtime::Writes)))
      Diags.error(I, "this access goes through a pointer at which the kernel also takes an atomic "
                     "minimum or maximum, so reverse mode can't tell which thread won; leave the "
                     "comparing to the atomicCAS loop, and give the result a parameter of its own");
  };
  AccessFinder(PointsTo(P), nullptr, Check).run(P);
}

void checkReplay(const Program &P, Diagnostics &Diags) {
  for (Function *F : P.Functions)
    for (Instruction &I : instructions(F))
      if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I) && !isSharedAccess(I) && !I.use_empty())
        Diags.report(&I,
                     "the reverse kernel makes this atomic operation again, so its gradient is "
                     "right only if the result doesn't depend on the order of the threads; hand "
                     "out indices in a kernel of their own",
                     DS_Warning);
}

} // namespace adpass
