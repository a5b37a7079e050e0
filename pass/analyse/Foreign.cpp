#include "analyse/Foreign.h"

#include "rules/Library.h"
#include "support/Operations.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/InstIterator.h"

namespace adpass {

namespace {
class Foreign {
public:
  explicit Foreign(const Activity &Active) : Active(Active) {}

  void note(Instruction &I);
  void mark(Instruction &I) const;

private:
  void noteWrite(const Value *Pointer);
  Rerun rerunOn(const Object &Obj, bool OnlyFloats) const;
  Rerun rerunOf(const Transfer &T) const;

  const Activity &Active;
  DenseSet<const Object *> Written;
  bool WritesExposed = false, WritesExposedFloats = false, TakesLocks = false;
};
} // namespace

bool mayWriteAnywhere(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return I.isAtomic() || I.isVolatile();
  const LibraryCall *Known = findLibraryCall(I);
  return Known ? Known->Does == Role::Text || Known->Params.contains(Param::Written) ||
                     Known->isInput()
               : classify(*Call) == CallKind::Opaque;
}

/// Whether \p I may take a lock. Counters and flags that are only read are no locks.
static bool mayTakeLock(const Instruction &I) {
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return isAcquireOrStronger(Update->getOrdering()) &&
           !is_contained({AtomicRMWInst::Add, AtomicRMWInst::Sub}, Update->getOperation());
  const auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I);
  const LibraryCall *Known = findLibraryCall(I);
  return Exchange ? isAcquireOrStronger(Exchange->getSuccessOrdering()) : Known && Known->isLock();
}

void Foreign::noteWrite(const Value *Pointer) {
  if (!Pointer || !Pointer->getType()->isPointerTy())
    return;
  for (const Place &At : Active.Pointers.targets(Pointer)) {
    Written.insert(At.Obj);
    WritesExposed |= At.Obj->isExposed();
    WritesExposedFloats |= At.Obj->isExposed() && Active.Contents.leadsToFloat(*Pointer);
  }
}

void Foreign::note(Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  const LibraryCall *Known = findLibraryCall(I);
  // Only plain memory can be made to wait for the last replay.
  if (Known && Known->Does == Role::Free && Known->Memory != Space::Plain &&
      !Active.is(*Known->get(*Call, Dest), Activity::Shadowed))
    noteWrite(Known->get(*Call, Dest));
  if (!mayWriteAnywhere(I))
    return;
  if (Known && Known->Does != Role::Text)
    return noteWrite(Known->get(*Call, Known->isInput() ? Dest : Param::Written));
  WritesExposed = true;
  WritesExposedFloats |= !Known || Known->isLock();
  TakesLocks |= mayTakeLock(I);
  for (const Value *Operand : I.operand_values())
    noteWrite(Operand);
}

Rerun Foreign::rerunOn(const Object &Obj, bool OnlyFloats) const {
  if (Obj.isReadOnly() || Written.contains(&Obj))
    return Obj.isReadOnly() ? Rerun::Again : Rerun::Once;
  if (!Obj.isExposed() || !(OnlyFloats ? WritesExposedFloats : WritesExposed))
    return Rerun::Again;
  const bool Stays = Obj.Kind == Object::Caller || Obj.Kind == Object::CallerConstant ||
                     Obj.Returned || isa_and_nonnull<GlobalVariable>(Obj.Origin);
  return Stays && !TakesLocks ? Rerun::Watched : Rerun::Once;
}

Rerun Foreign::rerunOf(const Transfer &T) const {
  const Layout &L = Active.Contents.of(T);
  const bool OnlyFloats = L.hasFloats() && !L.hasPointers() && !L.Gaps;
  Rerun Reads = Rerun::Again, Writes = Rerun::Again, Least = Rerun::Never;
  for (const Place &At : T.From.InMemory ? Active.Pointers.targets(T.From.V) : Places())
    Reads = std::max(Reads, rerunOn(*At.Obj, OnlyFloats));
  if (!T.To.InMemory)
    return Reads;
  for (const Place &At : Active.Pointers.targets(T.To.V)) {
    Writes = std::max(Writes, rerunOn(*At.Obj, OnlyFloats));
    Least = std::min(Least, rerunOn(*At.Obj, OnlyFloats));
  }
  if (std::max(Reads, Writes) != Rerun::Once)
    return std::max(Reads, Writes);
  // A float may be read back as part of another object, and an address may differ in a replay.
  return Least == Rerun::Once && L.Runs.empty() ? Rerun::Once : Rerun::Never;
}

static bool holdsOwnPointers(const Object &Obj) {
  return any_of(Obj.Pointers, [](const Object::Field &Field) {
    return any_of(Field.Targets, [](const Place &At) { return At.Obj->Beyond != At.Obj; });
  });
}

void Foreign::mark(Instruction &I) const {
  Rerun Worst = Rerun::Again;
  for (const Transfer &T : Active.Pointers.transfers(I))
    if (T.To.InMemory || T.From.InMemory)
      Worst = std::max(Worst, rerunOf(T));
  if (const LibraryCall *Known = findLibraryCall(I); Known && Known->Does == Role::Allocate) {
    const Object &Obj = *Active.Pointers.allocationOf(&I);
    // The pool would wipe out shadow pointers that outlive the request.
    if (rerunOn(Obj, false) == Rerun::Once || (Obj.isExposed() && holdsOwnPointers(Obj)))
      Worst = Rerun::Once;
    // The tape of a nested request outlives a stretch.
    if (Known->Params.contains(OnTape))
      Worst = Rerun::Never;
  }
  markRerun(I, Worst);
}

void markForeignAccesses(const Program &P, const Activity &Active) {
  // What comes before the first loop doesn't matter.
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(*P.Root.F, BackEdges);
  df_iterator_default_set<const BasicBlock *> Late;
  for (const BasicBlock *Header : make_second_range(BackEdges))
    for ([[maybe_unused]] const BasicBlock *BB : depth_first_ext(Header, Late))
      ;
  if (Late.empty())
    return;
  Foreign Analysis(Active);
  for (Function *F : P.Functions) {
    const BlockSet Returning = returningBlocks(*F);
    for (Instruction &I : instructions(F))
      if (Returning.contains(I.getParent()) && (F != P.Root.F || Late.contains(I.getParent())))
        Analysis.note(I);
  }
  for (Function *F : P.Functions)
    for (Instruction &I : instructions(F))
      Analysis.mark(I);
}

} // namespace adpass
