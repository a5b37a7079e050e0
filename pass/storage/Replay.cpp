#include "storage/Replay.h"

#include "rules/Library.h"
#include "storage/Checkpoints.h"
#include "storage/Policy.h"
#include "storage/PureCalls.h"
#include "storage/Tiles.h"
#include "support/Operations.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

namespace adpass {

static bool isBarrier(const Instruction &I) {
  const LibraryCall *Known = findLibraryCall(I);
  return Known && Known->Does == Role::Barrier;
}

void Slice::need(Value *V) {
  auto *I = dyn_cast<Instruction>(V);
  if (I && InLoop.contains(I->getParent()) && Needed.insert(I).second)
    Pending.push_back(I);
}

/// Adds to the state the variables that \p Pointer leads to, if nothing else can write to them.
bool Slice::readsOwnArrays(Value *Pointer) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Pointer, Objects, nullptr, 0);
  return all_of(Objects, [&](const Value *Obj) {
    auto *Local = const_cast<AllocaInst *>(dyn_cast<AllocaInst>(Obj));
    // Restoring a shadow would wipe out the adjoints in it.
    return Local && Local->isStaticAlloca() && !Local->hasMetadata("adpass.shadow") &&
           (!Arrays.insert(Local) || !mayBeCaptured(Local));
  });
}

/// Adds the stores that fill the tile at \p Pointer, and the barriers that go with them.
bool Slice::readsTile(Value *Pointer) {
  const auto *G = dyn_cast<GlobalVariable>(getUnderlyingObject(Pointer, 0));
  if (!G || !InStep || !Tiles.insert(G).second)
    return G && InStep;
  const auto Own = fillsOfTile(*G, L);
  if (!Own)
    return false;
  append_range(Fills, *Own);
  bool OfBlock = false;
  for (BasicBlock *BB : L.Blocks)
    for (Instruction &I : *BB)
      if (isBarrier(I) || is_contained(*Own, &I)) {
        need(&I);
        OfBlock |= isBlockBarrier(I);
      }
  return OfBlock;
}

/// Adds what the pending instructions depend on.
bool Slice::close() {
  while (!Pending.empty()) {
    Instruction *I = Pending.pop_back_val();
    if (auto *Phi = dyn_cast<PHINode>(I); Phi && Phi->getParent() == L.Header) {
      if (inductionStep(*Phi, L, InLoop))
        continue;
      Phis.push_back(Phi);
    } else if (isFrameOfCall(*I)) {
      if (!MayCall || !I->getPrevNode()) // The call is an invoke.
        return false;
      need(I->getPrevNode());
    } else if (isa<LoadInst, MemTransferInst>(I) && !isRepeatable(*I)) {
      if (Value *From = I->getOperand(isa<LoadInst>(I) ? 0 : 1);
          !readsOwnArrays(From) && !readsTile(From))
        return false;
    } else if (!isa<PHINode, BranchInst, SwitchInst, StoreInst, MemIntrinsic>(I) &&
               !isReproducible(*I) && (Tiles.empty() || !isBarrier(*I)) &&
               !(MayCall && isPureCall(*I))) {
      return false;
    }
    for (Value *Operand : I->operand_values())
      need(Operand);
  }
  return true;
}

/// Adds the instructions that write to the state's arrays, provided that they write nothing else.
bool Slice::needWriters() {
  for (BasicBlock *BB : L.Blocks)
    for (Instruction &I : *BB)
      for (const Use &U :
           I.mayWriteToMemory() ? I.operands() : make_range(I.op_end(), I.op_end())) {
        const bool IsSource = isa<MemTransferInst>(I) && U.getOperandNo() == 1;
        SmallVector<const Value *> Objects;
        if (U->getType()->isPointerTy() && !IsSource)
          getUnderlyingObjects(U, Objects, nullptr, 0);
        if (none_of(Objects, [&](const Value *Obj) { return is_contained(Arrays, Obj); }))
          continue;
        if (!isa<StoreInst, MemIntrinsic>(I) || !readsOwnArrays(U))
          return false;
        need(&I);
      }
  return true;
}

static void forEachPair(const LoopPair &L, function_ref<void(const LoopPair &)> Visit) {
  for (const LoopPair &Inner : L.Inner) {
    Visit(Inner);
    forEachPair(Inner, Visit);
  }
}

std::optional<Slice> Slice::find(const LoopPair &L, const Sweeps &S, const Runs &Run) {
  const bool Outermost = any_of(S.Loops, [&](const LoopPair &Top) { return &Top == &L; });
  Slice Result(L, Outermost && S.isRoot() && !S.LeavesEarly,
               S.isRoot() && !isDevice(*S.Forward->getParent()));
  for (BasicBlock *BB : L.Blocks)
    for (Instruction &I : *BB)
      if (Run.isDemanded(I) || (I.isTerminator() && BB != L.Latch))
        Result.need(&I);
  forEachPair(L, [&](const LoopPair &Inner) { Result.need(Inner.Counter); });
  size_t Known;
  do {
    Known = Result.Needed.size() + Result.Arrays.size();
    if (!Result.close() || !Result.needWriters())
      return std::nullopt;
  } while (Result.Needed.size() + Result.Arrays.size() > Known);
  // Only the root's variables are still there for the reverse sweep.
  if ((!S.isRoot() && !Result.Arrays.empty()) || !Schedule(Result).fits())
    return std::nullopt;
  return Result;
}

SmallVector<BasicBlock *> Slice::emit(IRBuilderBase &B, Value *Trip, ArrayRef<Value *> State,
                                      ValueToValueMapTy &Map) const {
  auto Create = [&](const Twine &Name) {
    return BasicBlock::Create(B.getContext(), Name, B.GetInsertBlock()->getParent());
  };
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock *BB : L.Blocks)
    Map[BB] = Blocks.emplace_back(Create("replay." + BB->getName()));
  B.CreateBr(cast<BasicBlock>(Map[L.Header]));

  B.SetInsertPoint(cast<BasicBlock>(Map[L.Header]));
  for (auto [Phi, V] : zip(Phis, State))
    Map[Phi] = B.CreateFreeze(V);
  for (PHINode &Phi : L.Header->phis())
    if (Needed.contains(&Phi) && !Map.count(&Phi))
      Map[&Phi] = inductionAt(B, *inductionStep(Phi, L, InLoop), L, Trip);
  SmallVector<Instruction *> Copies;
  for (BasicBlock *BB : L.Blocks)
    for (Instruction &I : *BB)
      if (Needed.contains(&I) && !Map.count(&I)) {
        Map[&I] = Copies.emplace_back(cloneForRerun(I));
        Copies.back()->insertInto(cast<BasicBlock>(Map[BB]), cast<BasicBlock>(Map[BB])->end());
      }
  // The ways out to a trap weren't taken the first time.
  for (BasicBlock *BB : L.Blocks)
    for (BasicBlock *Next : successors(BB))
      if (BB != L.Latch && !Map.count(Next))
        Map[Next] = Blocks.emplace_back(
            (new UnreachableInst(B.getContext(), Create("never")))->getParent());
  for (Instruction *Copy : Copies)
    RemapInstruction(Copy, Map, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);

  BasicBlock *End = Create("replayed");
  BranchInst::Create(End, cast<BasicBlock>(Map[L.Latch]));
  B.SetInsertPoint(End);
  return Blocks;
}

static void remap(LoopPair &L, ValueToValueMapTy &Map) {
  for (BasicBlock **BB : {&L.Preheader, &L.Header, &L.Latch, &L.Exit})
    *BB = cast<BasicBlock>(Map[*BB]);
  for (BasicBlock *&BB : L.Blocks)
    BB = cast<BasicBlock>(Map[BB]);
  L.Counter = cast<PHINode>(Map[L.Counter]);
  L.Cut = LoopPair::Never;
  L.Last = L.ReverseCounter->getIncomingValueForBlock(L.Enter);
  for (LoopPair &Inner : L.Inner)
    remap(Inner, Map);
}

Replayed replay(LoopPair &L, const Slice &Body, Runs &Run) {
  SmallVector<Use *> Demands;
  for (BasicBlock *BB : L.Blocks)
    for (Instruction &I : *BB)
      for (Use &U : I.uses())
        if (Run.crosses(U))
          Demands.push_back(&U);

  L.Cut = LoopPair::Never;
  if (!Body.Fills.empty())
    restoreTiles(Body.Fills, L);
  Function &F = *L.Head->getParent();
  BasicBlock *Rest = L.Head->splitBasicBlock(L.Head->getFirstInsertionPt(), "undo");
  L.Tail = L.Tail == L.Head ? Rest : L.Tail;
  Run.assign(Rest, Runs::Reverse);
  IRBuilder<> B(L.Head->getTerminator());
  L.Head->getTerminator()->eraseFromParent();
  B.SetInsertPoint(L.Head);
  BasicBlock *LastOld = &F.back();
  const SmallVector<Value *> State = recoverState(Body, B);
  ValueToValueMapTy Map;
  Replayed Result{Body.emit(B, L.ReverseCounter, State, Map), L.Inner};
  B.CreateBr(Rest);

  for (const BasicBlock &BB : make_range(std::next(LastOld->getIterator()), F.end()))
    Run.assign(&BB, Runs::Reverse);
  const unsigned Own = Run.create();
  for (const BasicBlock *BB : Result.Blocks)
    Run.assign(BB, Own);
  for (Use *U : Demands)
    U->set(Map[U->get()]);
  for (LoopPair &Inner : Result.Inner)
    remap(Inner, Map);
  return Result;
}

} // namespace adpass
