// What a stretch must tell the runtime, so that it can be run again.
//
// Memory is saved before it is touched, for all the trips of an inner loop at once where its extent
// is known. Memory that a function makes and keeps to itself needs no saving. Other allocations
// come from the runtime's pool. What must only happen once is skipped in a replay, and its result
// logged.

#include "analyse/Extents.h"
#include "analyse/Foreign.h"
#include "checkpoint/Checkpoint.h"
#include "linearise/Region.h"
#include "rules/Library.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace adpass {

static bool does(const Instruction &I, Role What) {
  const LibraryCall *Known = findLibraryCall(I);
  return Known && Known->Does == What && !isRuntimeCall(I, "");
}

static SmallVector<const Value *> objectsOf(const Value *Pointer) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Pointer, Objects, nullptr, 0);
  erase_if(Objects, IsaPred<ConstantData>);
  return Objects;
}

static bool isOnTape(const Value *Object) { return isRuntimeCall(*Object, "tape_reserve"); }

/// Whether \p Object is on the tape for the reverse sweep alone, and isn't the shadow of a
/// variable.
static bool isFrame(const Value *Object) {
  return isOnTape(Object) && !cast<Instruction>(Object)->hasMetadata("adpass.shadow");
}

static bool isUnknownWrite(const Instruction &I) {
  return mayWriteAnywhere(I) && !isRuntimeCall(I, "");
}

/// Whether the address that \p Allocation returns may matter beyond its function.
static bool escapes(const Instruction &Allocation) {
  SetVector<const Value *> Derived;
  Derived.insert(&Allocation);
  for (size_t Next = 0; Next < Derived.size(); ++Next)
    for (const Use &U : Derived[Next]->uses()) {
      const auto &User = *cast<Instruction>(U.getUser());
      if (isa<GetElementPtrInst, PHINode, SelectInst>(User))
        Derived.insert(&User);
      else if (isa<PtrToIntInst>(User) ? !all_of(User.users(), IsaPred<SubOperator>)
               : isa<StoreInst>(User)
                   ? !U.getOperandNo() && !isFrame(getUnderlyingObject(User.getOperand(1)))
                   : !isa<LoadInst, ICmpInst, MemIntrinsic>(User) && !does(User, Role::Free) &&
                         !isRuntimeCall(User, "clear_shadow"))
        return true;
    }
  return false;
}

namespace {
/// Where control goes around an instruction, and where it goes once that is done.
struct Bypass {
  Instruction *Instead, *After;
  PHINode *Result;
};
} // namespace

/// Skips \p I where \p Condition holds. The caller gives the result its value for that case.
static Bypass bypass(Instruction &I, Value *Condition) {
  BasicBlock *Before = I.getParent(), *Own = Before->splitBasicBlock(&I, "first");
  BasicBlock *Done = after(I)->getParent();
  if (Done != Own)
    FoldSingleEntryPHINodes(Done);
  BasicBlock *Join = Done->splitBasicBlock(after(I), "join");
  BasicBlock *Around = BasicBlock::Create(I.getContext(), "skip", I.getFunction(), Join);
  ReplaceInstWithInst(Before->getTerminator(), BranchInst::Create(Around, Own, Condition));
  Bypass Ways{BranchInst::Create(Join, Around), Done->getTerminator(), nullptr};
  if (!I.use_empty()) {
    Ways.Result = PHINode::Create(I.getType(), 2, "", Join->begin());
    I.replaceAllUsesWith(Ways.Result);
    Ways.Result->addIncoming(&I, Done);
  }
  return Ways;
}

class Instrumenter::Visitor {
public:
  Visitor(Instrumenter &All, Function &F, const Argument *Variables)
      : All(All), F(F), Variables(Variables), Stretches(F.getArg(F.arg_size() - 1)),
        B(F.getContext()) {}
  void run();

private:
  bool isLocal(const Value *Pointer) const;
  void findLocalAllocations();
  bool needsSaving(const Value *Pointer);
  void save(Extents &Ranges, Instruction &I, Value *Pointer, Value *Bytes);
  void saveCuda(CallBase &Call, const LibraryCall &Known);
  void saveOperands(Extents &Ranges, Instruction &I);
  void markFresh(Instruction &I);
  Value *bytesOf(CallBase &Allocation);
  void runOnce(Instruction &I);
  void allocateFromPool(CallBase &Call);
  void freeToPool(CallBase &Call);
  void callCopy(CallBase &Call);

  Instrumenter &All;
  Function &F;
  const Argument *Variables;
  Value *Stretches;
  IRBuilder<> B;
  SmallVector<Instruction *> Body;
  SmallPtrSet<const Value *, 8> Local; ///< Allocations whose addresses needn't be the same again.
  SmallPtrSet<const Value *, 8> Mixed; ///< What an access that saves may also lead to.
  DenseMap<std::tuple<BasicBlock *, const Loop *, const SCEV *, const SCEV *, const SCEV *,
                      const SCEV *>,
           SmallVector<decltype(Extent::Guards), 1>>
      Saved;
};

bool Instrumenter::Visitor::isLocal(const Value *Pointer) const {
  return all_of(objectsOf(Pointer), [&](const Value *Object) { return Local.contains(Object); });
}

void Instrumenter::Visitor::findLocalAllocations() {
  for (Instruction *I : Body)
    if (does(*I, Role::Allocate) && rerunOf(*I) == Rerun::Again && !escapes(*I))
      Local.insert(I);
  // A free must know which kind it is given.
  for (size_t Before = 0; std::exchange(Before, Local.size()) != Local.size();)
    for (Instruction *I : Body)
      if (does(*I, Role::Free) && !isLocal(I->getOperand(0)))
        for (const Value *Object : objectsOf(I->getOperand(0)))
          Local.erase(Object);
}

bool Instrumenter::Visitor::needsSaving(const Value *Pointer) {
  const SmallVector<const Value *> Objects = objectsOf(Pointer);
  if (all_of(Objects, [&](const Value *Object) {
        return isa<AllocaInst>(Object) || Local.contains(Object) || isOnTape(Object) ||
               Object == Variables;
      }))
    return false;
  insertAll(Mixed, Objects);
  return true;
}

/// Saves the \p Bytes at \p Pointer before \p I, or before the loops around it.
void Instrumenter::Visitor::save(Extents &Ranges, Instruction &I, Value *Pointer, Value *Bytes) {
  if (!needsSaving(Pointer))
    return;
  Extent E = Ranges.of(*I.getParent(), Ranges.exact(Pointer), Ranges.exact(Bytes));
  const bool Watched = markedRerun(I) == Rerun::Watched;
  while (const std::optional<Extent> Wider = Ranges.widen(E)) {
    if (Watched && any_of(Wider->Over->blocks(),
                          [](const BasicBlock *BB) { return any_of(*BB, isUnknownWrite); }))
      break;
    E = *Wider;
  }
  // An access that reads and then writes the same bytes saves them once.
  auto &Earlier = Saved[{E.Block, E.Over, E.Start, E.Bytes, E.Rows, E.Pitch}];
  if (!Watched && is_contained(Earlier, E.Guards))
    return;
  Earlier.push_back(E.Guards);
  B.SetInsertPoint(E.Over ? E.Block->getTerminator() : &I);
  SCEVExpander Expander(ADPASS_EXPANDER_ARGS(Ranges.SE, "saved"));
  const Span S = !E.Over ? Span{Pointer, Bytes, B.getInt64(1), B.getInt64(0)}
                         : Extents::emit(E, B, [&](const SCEV *Part) {
                             return Expander.expandCodeFor(Part, nullptr, B.GetInsertPoint());
                           });
  if (Watched)
    callRuntime(B, "stretch_watch", {Stretches, S.Start, S.Bytes, S.Rows, S.Pitch});
  else
    callRuntime(B, "stretch_touch",
                {Stretches, B.getInt64(All.Sites++), S.Start, S.Bytes, S.Rows, S.Pitch});
}

void Instrumenter::Visitor::saveCuda(CallBase &Call, const LibraryCall &Known) {
  for (auto [End, Pitch] : {std::pair(Source, SourcePitch), {Dest, DestPitch}})
    if (Value *Pointer = Known.get(Call, End); Pointer && needsSaving(Pointer)) {
      Value *Count = Known.get(Call, Rows), *Distance = Known.get(Call, Pitch);
      callRuntime(B, "stretch_save_cuda",
                  {Stretches, Pointer, Known.get(Call, Bytes), Count ? Count : B.getInt64(1),
                   Distance ? Distance : B.getInt64(0), streamOf(B, Call),
                   B.getInt64(End == Dest)});
    }
}

void Instrumenter::Visitor::saveOperands(Extents &Ranges, Instruction &I) {
  B.SetInsertPoint(&I);
  if (Value *Pointer = getLoadStorePointerOperand(&I); Pointer && !isRepeatable(I))
    save(Ranges, I, Pointer, B.getInt64(F.getDataLayout().getTypeStoreSize(getLoadStoreType(&I))));
  const LibraryCall *Known = findLibraryCall(I);
  if (!Known)
    return;
  auto &Call = cast<CallBase>(I);
  if (isRuntimeCall(I, "clear_shadow"))
    return save(Ranges, I, I.getOperand(0), I.getOperand(2));
  if (isOnShadows(I)) {
    for (Value *Pointer : make_range(Call.arg_end() - 3, Call.arg_end() - 1))
      save(Ranges, I, Pointer, Call.arg_end()[-1]);
    return;
  }
  if (Known->Does != Role::Copy && Known->Does != Role::Fill)
    return;
  if (Known->Memory != Space::Plain)
    return saveCuda(Call, *Known);
  Value *Length = B.CreateZExt(Known->get(Call, Bytes), B.getInt64Ty());
  save(Ranges, I, Known->get(Call, Dest), Length);
  if (Value *From = Known->get(Call, Source); From && !isRepeatable(I))
    save(Ranges, I, From, Length);
}

Value *Instrumenter::Visitor::bytesOf(CallBase &Allocation) {
  const LibraryCall &Known = *findLibraryCall(Allocation);
  Value *Count = Known.get(Allocation, Rows), *Size = Known.get(Allocation, Bytes);
  return Count ? B.CreateMul(Count, Size) : Size;
}

/// Keeps memory that dies with its trip out of the journal, where some access can't tell.
void Instrumenter::Visitor::markFresh(Instruction &I) {
  auto *Variable = dyn_cast<AllocaInst>(&I);
  if (!Variable && !Local.contains(&I) && (!isOnTape(&I) || isFrame(&I)))
    return;
  if (!Mixed.contains(&I) && (Local.contains(&I) || !mayBeCaptured(&I)))
    return;
  B.SetInsertPoint(after(I));
  callRuntime(
      B, "stretch_fresh",
      {Stretches, &I, Variable ? allocatedBytes(B, *Variable) : bytesOf(cast<CallBase>(I))});
}

void Instrumenter::Visitor::runOnce(Instruction &I) {
  const Bypass Ways = bypass(I, callRuntime(B, "stretch_is_replay", Stretches, B.getInt1Ty()));
  auto Slot = [&](Instruction *At) {
    B.SetInsertPoint(At);
    return callRuntime(B, "stretch_log",
                       {Stretches, B.getInt64(sizeOf(I.getType(), F.getDataLayout()))},
                       B.getPtrTy());
  };
  if (does(I, Role::HostWait) || does(I, Role::StreamWait)) {
    B.SetInsertPoint(Ways.Instead);
    callRuntime(B, "stretch_wait", {});
  }
  if (isUnknownWrite(I)) {
    B.SetInsertPoint(&I);
    callRuntime(B, "stretch_before_unknown", Stretches);
  }
  if (!Ways.Result)
    return;
  Value *Again = PoisonValue::get(I.getType());
  // A stream that is only passed on to the next output needs no log.
  if (any_of(Ways.Result->users(),
             [](User *U) { return rerunOf(*cast<Instruction>(U)) != Rerun::Once; })) {
    Value *Written = Slot(Ways.After);
    B.CreateAlignedStore(&I, Written, Align(1));
    Value *Read = Slot(Ways.Instead);
    Again = B.CreateAlignedLoad(I.getType(), Read, Align(1));
  }
  Ways.Result->addIncoming(Again, Ways.Instead->getParent());
}

void Instrumenter::Visitor::allocateFromPool(CallBase &Call) {
  const bool IsShadow = any_of(Call.uses(), [](const Use &U) {
    return isRuntimeCall(*U.getUser(), "clear_shadow") && !U.getOperandNo();
  });
  Value *Site = B.getInt64(All.Sites++), *Size = bytesOf(Call);
  Value *Reused = callRuntime(B, "stretch_reuse", {Stretches, Site, Size}, B.getPtrTy());
  const Bypass Ways = bypass(Call, B.CreateIsNotNull(Reused));
  Ways.Result->addIncoming(Reused, Ways.Instead->getParent());
  B.SetInsertPoint(after(*Ways.Result));
  callRuntime(B, "stretch_allocated",
              {Stretches, Site, Ways.Result, Size, B.getInt64(IsShadow),
               B.getInt64(calleeOf(Call)->getName() == "calloc")});
}

void Instrumenter::Visitor::freeToPool(CallBase &Call) {
  bypass(Call, callRuntime(B, "stretch_is_replay", Stretches, B.getInt1Ty()));
  B.SetInsertPoint(&Call);
  Value *Fate = callRuntime(B, "stretch_recycle", {Stretches, Call.getOperand(0)}, B.getPtrTy());
  createDefer(B, Fate, Call);
  Call.eraseFromParent();
}

void Instrumenter::Visitor::callCopy(CallBase &Call) {
  SmallVector<Value *> Args(Call.args());
  Args.push_back(Stretches);
  Call.replaceAllUsesWith(createCallLike(Call, All.copyOf(*calleeOf(Call)), Args));
  Call.eraseFromParent();
}

void Instrumenter::Visitor::run() {
  const BlockSet Returning = returningBlocks(F);
  for (Instruction &I : instructions(F))
    if (Returning.contains(I.getParent()) && !isRuntimeCall(I, "stretch_"))
      Body.push_back(&I);
  findLocalAllocations();
  Extents Ranges(F);
  SmallVector<std::pair<Instruction *, Rerun>> Plan;
  for (Instruction *I : Body)
    if (is_contained({Rerun::Again, Rerun::Watched}, Plan.emplace_back(I, rerunOf(*I)).second))
      saveOperands(Ranges, *I);
  SmallPtrSet<Instruction *, 8> PooledFrees;
  for (auto [I, How] : Plan) {
    if (How == Rerun::Again)
      markFresh(*I);
    if (does(*I, Role::Free) && !isLocal(I->getOperand(0)))
      PooledFrees.insert(I);
  }
  for (auto [I, How] : Plan) {
    B.SetInsertPoint(I);
    auto *Call = dyn_cast<CallBase>(I);
    if (PooledFrees.contains(I))
      freeToPool(*Call);
    else if (How == Rerun::Once)
      runOnce(*I);
    else if (does(*I, Role::Allocate) && !Local.contains(I) && !I->use_empty())
      allocateFromPool(*Call);
    else if (Call && classify(*Call) == CallKind::Defined && !Call->doesNotAccessMemory())
      callCopy(*Call);
  }
}

Function *Instrumenter::copyOf(Function &Callee) {
  if (Function *Known = Copies.lookup(&Callee))
    return Known;
  ValueToValueMapTy Map;
  Function *Clone = CloneFunction(&Callee, Map);
  Function *Copy = Copies[&Callee] = P.Functions.emplace_back(
      extendSignature(Callee, Callee.getReturnType(), PointerType::get(Callee.getContext(), 0),
                      Callee.getName() + ".again"));
  moveBody(*Clone, *Copy);
  Clone->eraseFromParent();
  run(*Copy);
  return Copy;
}

void Instrumenter::run(Function &F, const Argument *Variables) {
  Visitor(*this, F, Variables).run();
}

} // namespace adpass
