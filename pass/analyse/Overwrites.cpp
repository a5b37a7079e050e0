// Order is only known within the root function, where an access may follow another if it comes
// later in reverse post-order, or shares a loop with it. Any other function's accesses count as
// happening at each of the root's calls.

#include "analyse/Overwrites.h"

#include "rules/Library.h"
#include "support/Analyses.h"
#include "support/Operations.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/BasicAliasAnalysis.h"
#include "llvm/Analysis/ScopedNoAliasAA.h"
#include "llvm/Analysis/TypeBasedAliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/SaveAndRestore.h"

namespace adpass {

/// After this many questions to LLVM's alias analysis about one access, the answer is "may alias".
static constexpr unsigned MaxQueries = 64;
/// Each postponed store keeps an address and a value alive.
static constexpr unsigned MaxPostponed = 64;

namespace {
struct Access {
  Instruction *I;
  Value *Pointer; ///< Null for all memory that other code can reach.
  unsigned Position;
  Object *Whole = nullptr; ///< What a kernel touches, in place of a pointer.
};

/// Accesses, found by the objects that they may touch.
struct AccessIndex {
  DenseMap<const Object *, SmallVector<Access, 2>> ByObject;
  SmallVector<Access> Exposed;

  bool mayTouch(const Object &Obj) const {
    return ByObject.contains(&Obj) || (Obj.isExposed() && !Exposed.empty());
  }
};

class Analysis : Analyses {
public:
  Analysis(const Program &P, const Activity &Active)
      : Analyses(*P.Root.F), P(P), Active(Active), Root(*P.Root.F),
        Basic(Root.getDataLayout(), Root, TLI, AC, &DT), AA(TLI) {
    AA.addAAResult(Basic);
    AA.addAAResult(Scoped);
    AA.addAAResult(TypeBased);
  }

  Overwrites run();

private:
  Places targetsOf(const Access &A) const;
  void add(AccessIndex &Index, const Access &A);
  void record(Instruction &I, unsigned Position);
  MemoryLocation locate(const Access &A, bool UseTypes) const;
  bool mayOverlap(const Access &A, const Access &B, bool UseTypes);
  bool isFollowed(const Access &A, const AccessIndex &By, const Loop *Within = nullptr);
  bool outlivesSweep(const Object &Obj) const;
  bool outlivesSweep(const Access &A) const;
  bool isFinal(const Access &A);
  void markRead(const Access &A);
  bool isStale(const CustomCall &C, unsigned Position);
  void findLateStores();
  void informLaunch(const Launch &L, unsigned Position);

  const Program &P;
  const Activity &Active;
  Function &Root;
  BasicAAResult Basic;
  ScopedNoAliasAAResult Scoped;
  TypeBasedAAResult TypeBased = TypeBasedAAResult(ADPASS_TYPE_BASED_ARGS);
  AAResults AA;

  DenseMap<const BasicBlock *, unsigned> FirstPosition;
  SmallPtrSet<const Metadata *, 4> ScopesInLoops;
  SmallPtrSet<const Loop *, 4> Calling; ///< The loops that call other functions of the program.
  SmallVector<Access> RootStores;
  SetVector<Object *> Received; ///< The buffers of the receives that don't wait.
  AccessIndex Reads, Writes, HostReads, HostWrites;
  SmallPtrSet<Instruction *, 4> Removed;
  bool Cooperates = false; ///< One thread may see the accesses of another.
  Overwrites Result;
};
} // namespace

Places Analysis::targetsOf(const Access &A) const {
  return A.Whole ? Places{{A.Whole, {}}} : Active.Pointers.targets(A.Pointer);
}

void Analysis::add(AccessIndex &Index, const Access &A) {
  const Places Targets = targetsOf(A);
  for (const Place &At : Targets)
    Index.ByObject[At.Obj].push_back(A);
  if (Targets.empty() || any_of(Targets, [](const Place &At) { return At.Obj->isExposed(); }))
    Index.Exposed.push_back(A);
}

void Analysis::record(Instruction &I, unsigned Position) {
  auto Read = [&](Value *Pointer) { add(Reads, {&I, Pointer, Position}); };
  auto Write = [&](Value *Pointer) {
    if (!isa_and_nonnull<ConstantPointerNull>(Pointer))
      add(Writes, {&I, Pointer, Position});
  };
  if (const auto *Scope = dyn_cast<NoAliasScopeDeclInst>(&I))
    if (I.getFunction() == &Root && LI.getLoopFor(I.getParent()))
      ScopesInLoops.insert(Scope->getScopeList()->getOperand(0));
  auto *Call = dyn_cast<CallBase>(&I);
  const LibraryCall *Known = findLibraryCall(I);
  for (const Transfer &T : Active.Pointers.transfers(I)) {
    const bool Plain = !Known || Known->Memory == Space::Plain;
    if (T.To.InMemory)
      Write(T.To.V);
    if (T.To.InMemory && Plain)
      add(HostWrites, {&I, T.To.V, Position});
    if (T.From.InMemory)
      Read(T.From.V);
    if (T.From.InMemory && Plain)
      add(HostReads, {&I, T.From.V, Position});
  }
  if (const std::optional<Launch> L = Launch::of(I))
    for (const Launch::Operand Pack : {Launch::Pack, Launch::Adjoints})
      for (const Reached &R : reachedBy(*L, L->get(Pack), Active.Pointers)) {
        add(Reads, {&I, nullptr, Position, R.At.Obj});
        if (R.isWritable())
          add(Writes, {&I, nullptr, Position, R.At.Obj});
      }
  if (const std::optional<CustomCall> C = CustomCall::of(I))
    for (auto [Pointer, Does] : C->pointers(CustomCall::Writes))
      Write(Pointer);
  Cooperates |= Known && Known->Does == Role::Barrier;
  // Past an atomic or a fence, threads that run other code count too.
  if ((I.isAtomic() && !isSharedAccess(I) && !(isa<AtomicRMWInst>(I) && I.use_empty())) ||
      (Known && Known->Does == Role::Fence) || (Call && classify(*Call) == CallKind::Opaque)) {
    Read(nullptr);
    if (I.mayWriteToMemory())
      Write(nullptr);
  } else if (Known && Known->Does == Role::Text) {
    Read(nullptr);
    Write(nullptr);
    for (Value *Arg : Call->args())
      if (Arg->getType()->isPointerTy())
        Write(Arg);
  } else if (Known && Known->Does == Role::Free) {
    if (Value *Freed = Known->get(*Call, Dest); !Active.is(*Freed, Activity::Shadowed))
      Write(Freed);
  } else if (Known && Known->isMessage()) {
    // A receive that was begun earlier may end here.
    for (Object *Obj : Received)
      add(Writes, {&I, nullptr, Position, Obj});
  } else if (Known && Known->Does != Role::Refused) {
    for (auto [Letter, Arg] : zip(Known->Params, Call->args()))
      if (is_contained({Written, AddressOut, PitchOut}, Letter))
        Write(Arg);
    if (Known->Does == Role::Upkeep && Known->Memory == Space::Plain && I.mayWriteToMemory())
      Write(Known->get(*Call, Dest));
    // Output functions read what they are given, perhaps through an argument buffer.
    if (Known->Does == Role::Interior || Known->Does == Role::Primal)
      Read(nullptr);
    if (Known->Does == Role::Inactive && !isa<IntrinsicInst>(I) && I.mayReadFromMemory() &&
        Known->Memory == Space::Plain)
      Read(nullptr);
  } else if (Call && classify(*Call) == CallKind::Math) {
    if (Value *Last = Call->getArgOperand(Call->arg_size() - 1); Last->getType()->isPointerTy())
      Write(Last);
  }
}

MemoryLocation Analysis::locate(const Access &A, bool UseTypes) const {
  MemoryLocation Loc = isa<LoadInst, StoreInst>(A.I) ? MemoryLocation::get(A.I)
                                                     : MemoryLocation::getBeforeOrAfter(A.Pointer);
  // Another thread has other indices.
  if (const Value *Base = getUnderlyingObject(A.Pointer, 0); Cooperates && !isa<AllocaInst>(Base))
    Loc = MemoryLocation::getBeforeOrAfter(Base, Loc.AATags);
  // `restrict` holds within one call, so not from one trip of a loop around the call to the next.
  for (MDNode **List : {&Loc.AATags.Scope, &Loc.AATags.NoAlias})
    if (*List && any_of((*List)->operands(),
                        [&](const MDOperand &Scope) { return ScopesInLoops.contains(Scope); }))
      *List = nullptr;
  if (!UseTypes)
    Loc.AATags.TBAA = nullptr;
  return Loc;
}

bool Analysis::mayOverlap(const Access &A, const Access &B, bool UseTypes) {
  if (!A.Pointer || !B.Pointer || A.I->getFunction() != &Root || B.I->getFunction() != &Root)
    return true;
  return mayAliasAcrossTrips(AA, locate(A, UseTypes), locate(B, UseTypes));
}

/// Whether an access in \p By may touch the memory of \p A after \p A has, or else at any time
/// \p Within a loop.
bool Analysis::isFollowed(const Access &A, const AccessIndex &By, const Loop *Within) {
  auto Counts = [&](const Instruction *I) {
    return !Removed.contains(I) &&
           (!Within ||
            (I->getFunction() == &Root ? Within->contains(I) : Calling.contains(Within)));
  };
  unsigned Earliest = A.Position;
  if (Within)
    Earliest = FirstPosition.lookup(Within->getHeader());
  else if (A.I->getFunction() != &Root)
    Earliest = 0;
  else if (const Loop *L = LI.getLoopFor(A.I->getParent()))
    Earliest = FirstPosition.lookup(L->getOutermostLoop()->getHeader());
  unsigned Queries = 0;
  auto Any = [&](ArrayRef<Access> Others, bool UseTypes) {
    for (const Access &B : reverse(Others)) {
      if (B.Position < Earliest)
        break;
      if (Counts(B.I) && (++Queries > MaxQueries || mayOverlap(A, B, UseTypes)))
        return true;
    }
    return false;
  };
  const Places Targets = targetsOf(A);
  bool Exposed = Targets.empty();
  for (const Place &At : Targets) {
    Exposed |= At.Obj->isExposed() && !At.Obj->isReadOnly();
    // An object may be reused for another type, so types only tell different objects apart.
    if (auto Found = By.ByObject.find(At.Obj);
        Found != By.ByObject.end() && Any(Found->second, false))
      return true;
  }
  return Exposed && Any(By.Exposed, true);
}

bool Analysis::outlivesSweep(const Object &Obj) const {
  if (P.Root.IsSplit)
    return Obj.isReadOnly() || Obj.Private || (Obj.Kind == Object::Heap && !Obj.isExposed());
  const auto *Local = Obj.Kind == Object::Stack ? cast<AllocaInst>(Obj.Origin) : nullptr;
  return !Local || (Local->isStaticAlloca() && Local->getFunction() == &Root);
}

bool Analysis::outlivesSweep(const Access &A) const {
  const Places Targets = targetsOf(A);
  return !(P.Root.IsSplit && Targets.empty()) &&
         all_of(Targets, [&](const Place &At) { return outlivesSweep(*At.Obj); });
}

/// Whether the minimum or maximum that \p A contributes to is in memory during the reverse sweep.
bool Analysis::isFinal(const Access &A) {
  const bool Complete = all_of(Active.Pointers.targets(A.Pointer), [&](const Place &At) {
    const auto *G = dyn_cast_or_null<GlobalVariable>(At.Obj->Origin);
    return G ? isBlockShared(*G) : P.Root.IsReplay;
  });
  const SaveAndRestore Others(Removed);
  for (Instruction &I : make_filter_range(instructions(Root), isExtremum))
    if (cast<AtomicRMWInst>(I).getOperation() == cast<AtomicRMWInst>(A.I)->getOperation())
      Removed.insert(&I);
  return Complete && !isFollowed(A, Writes);
}

void Analysis::markRead(const Access &A) {
  if (outlivesSweep(A) && !isFollowed(A, Writes))
    return markRepeatable(*A.I);
  if (A.I->getFunction() != &Root || isDevice(*Root.getParent()))
    return;
  unsigned Steady = 0;
  for (const Loop *L = LI.getLoopFor(A.I->getParent()); L && !isFollowed(A, Writes, L);
       L = L->getParentLoop())
    ++Steady;
  markSteady(*A.I, Steady);
}

/// Whether the program is seen to change what the reverse half of a rule reads. Since that only
/// gets a warning, writes under other names aren't counted.
bool Analysis::isStale(const CustomCall &C, unsigned Position) {
  const AccessIndex Named{Writes.ByObject, {}};
  const Loop *L = C.Call->getFunction() == &Root ? LI.getLoopFor(C.Call->getParent()) : nullptr;
  SmallVector<std::pair<Value *, unsigned>> Read = C.pointers(CustomCall::ReadsLate);
  if (ruleOf(*calleeOf(*C.Call), CustomCall::Halves).size() > 1)
    for (auto [G, Stores] : variablesOf(*C.half(1)))
      if (Active.Pointers.allocationOf(G))
        Read.emplace_back(G, CustomCall::Follows);
  return any_of(Read, [&](std::pair<Value *, unsigned> Operand) {
    const auto [Pointer, Does] = Operand;
    const SaveAndRestore Others(Removed);
    if (!L || !L->isLoopInvariant(Pointer) || !(Does & CustomCall::Writes))
      Removed.insert(C.Call);
    const auto Direct = Active.Pointers.reachedFrom(Pointer, false);
    return isFollowed({C.Call, Pointer, Position}, Named) ||
           any_of(Active.Pointers.reachedFrom(Pointer, Does & CustomCall::Follows),
                  [&](Object *Obj) {
                    return !outlivesSweep(*Obj) ||
                           (!Direct.contains(Obj) &&
                            isFollowed({C.Call, nullptr, Position, Obj}, Named));
                  });
  });
}

void Analysis::findLateStores() {
  const BlockSet Returning = returningBlocks(Root);
  // A way out other than the return would skip a postponed store.
  unsigned LastEscape = 0;
  for (BasicBlock &BB : Root)
    if (!Returning.contains(&BB) || any_of(BB, [](Instruction &I) { return I.mayThrow(); }))
      LastEscape = std::max<unsigned>(LastEscape, FirstPosition.lookup(&BB) + BB.size());

  for (const Access &A : reverse(RootStores)) {
    const Places Targets = Active.Pointers.targets(A.Pointer);
    if (Targets.empty() || any_of(Targets, [](const Place &At) { return At.Obj->isLocal(); }))
      continue;
    // It doesn't follow itself, other than on a later trip of a loop, where only additions read.
    Removed.insert(A.I);
    const bool Unread = !isFollowed(A, Reads);
    if (Unread && all_of(Targets, [](const Place &At) { return At.Obj->Unneeded; }))
      Result.Unneeded.insert(A.I);
    else if (Unread && !P.Root.IsSplit && !LI.empty() && !LI.getLoopFor(A.I->getParent()) &&
             A.Position >= LastEscape && Result.Postponed.size() < MaxPostponed &&
             !isFollowed(A, Writes))
      Result.Postponed.insert(Result.Postponed.begin(), A.I);
    else
      Removed.erase(A.I);
  }
}

/// Tells the runtime what it can't see for itself.
void Analysis::informLaunch(const Launch &L, unsigned Position) {
  using namespace runtime;
  uint64_t Facts = NoShadowsBeyond | (Active.is(*L.Call, Activity::Active) ? HasActiveInput : 0);
  if (Active.reaches(*L.get(Launch::Pack), Activity::Active))
    Facts |= HasActiveValues;
  for (const Reached &R : reachedBy(L, L.get(Launch::Pack), Active.Pointers)) {
    const Access Later{L.Call, nullptr, Position + 1, R.At.Obj};
    if (!R.Direct || L.slots()[R.Slot] == NoPointer)
      Facts |= ReachesPointers;
    if (!R.Direct && Active.is(*R.At.Obj, Activity::Shadowed))
      Facts &= ~NoShadowsBeyond;
    if (R.At.Obj->Kind == Object::Stack) {
      Facts |= Active.carriesInto(R) ? HasActiveValues : 0;
      continue;
    }
    if (HostReads.mayTouch(*R.At.Obj) || HostWrites.mayTouch(*R.At.Obj))
      Facts |= HostTouches;
    if (isFollowed(Later, HostWrites))
      Facts |= HostWritesLater;
    if (R.isWritable() && R.At.Obj->isConstant() && isFollowed(Later, Reads))
      Facts |= ConstantReadLater;
  }
  L.Call->setArgOperand(Launch::Facts, ConstantInt::get(L.get(Launch::Facts)->getType(), Facts));
}

/// Where \p I writes or adds floats, if that is all that it does. In a \p Replay, where no output
/// is wanted, integers count too.
static Value *outputOf(Instruction &I, bool Replay) {
  if (auto *Store = dyn_cast<StoreInst>(&I); Store && Store->isSimple())
    return Replay || Store->getValueOperand()->getType()->isFPOrFPVectorTy()
               ? Store->getPointerOperand()
               : nullptr;
  auto *Atomic = dyn_cast<AtomicRMWInst>(&I);
  return Atomic && I.use_empty() &&
                 (Replay ? !isExtremum(I) : Atomic->getOperation() == AtomicRMWInst::FAdd)
             ? Atomic->getPointerOperand()
             : nullptr;
}

Overwrites Analysis::run() {
  SmallVector<std::pair<Instruction *, unsigned>> Order;
  unsigned Position = 0, LastCall = 0;
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(&Root)) {
    FirstPosition[BB] = Position + 1;
    for (Instruction &I : *BB) {
      Order.emplace_back(&I, ++Position);
      if (auto *Call = dyn_cast<CallBase>(&I); Call && classify(*Call) == CallKind::Defined) {
        LastCall = Position;
        for (const Loop *L = LI.getLoopFor(BB); L; L = L->getParentLoop())
          Calling.insert(L);
      }
      if (Value *Pointer = outputOf(I, P.Root.IsReplay))
        RootStores.push_back({&I, Pointer, Position});
    }
  }
  for (Function *F : drop_begin(P.Functions))
    for (Instruction &I : instructions(F))
      Order.emplace_back(&I, LastCall);
  stable_sort(Order, less_second());
  for (Instruction *I : make_first_range(Order))
    if (const LibraryCall *Known = findLibraryCall(*I); Known && Known->Does == Role::Receive)
      insertAll(Received, Active.Pointers.reachedFrom(Known->get(cast<CallBase>(*I), Dest), false));
  for (auto [I, At] : Order)
    record(*I, At);
  findLateStores();

  for (auto [I, At] : Order)
    if (isExtremum(*I) && isFinal({I, I->getOperand(0), At}))
      Result.Final.insert(I);
    else if (const std::optional<Launch> L = Launch::of(*I); L && !L->isRecord())
      informLaunch(*L, At);
    else if (const auto C = CustomCall::of(*I);
             C && Active.is(*I, Activity::Active) && isStale(*C, At))
      Result.Stale.push_back(*C);
    else if (const LibraryCall *Known = findLibraryCall(*I); Known && Known->Does == Role::Map)
      markRead({I, Known->get(cast<CallBase>(*I), Coefficient), At});
  for (auto [I, At] : Order)
    for (const Transfer &T : Active.Pointers.transfers(*I))
      if (T.From.InMemory && isa<LoadInst, MemTransferInst>(I) && !I->isVolatile() &&
          !I->isAtomic())
        markRead({I, T.From.V, At});
  return Result;
}

Overwrites analyseOverwrites(const Program &P, const Activity &Active) {
  return Analysis(P, Active).run();
}

} // namespace adpass
