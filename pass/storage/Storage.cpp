// Each primal value belongs to one scope: the function, a trip of a loop, or a replay of one.
// Scopes are settled from the inside out, since what an inner one needs, such as the address of its
// arrays, becomes a demand on the scope around it.

#include "storage/Storage.h"

#include "prepare/Loops.h"
#include "storage/Frames.h"
#include "storage/Policy.h"
#include "storage/PureCalls.h"
#include "storage/Report.h"
#include "storage/Snapshots.h"
#include "support/Operations.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Support/CommandLine.h"

namespace adpass {

static cl::opt<cl::boolOrDefault>
    ReplayLoops("adpass-replay-loops", cl::Hidden,
                cl::desc("Replay loops wherever possible, or nowhere"));

/// With more values than this alive at once, the register allocator's time grows quadratically.
static constexpr unsigned MaxKeptAlive = 256;
/// The depth to which an address is computed again.
static constexpr unsigned MaxRederived = 8;

Instruction *inductionStep(Value &V, const LoopPair &L, const BlockSet &InLoop) {
  auto *Phi = dyn_cast<PHINode>(&V);
  if (!Phi || Phi->getParent() != L.Header)
    return nullptr;
  return inductionStep(*Phi, *L.Latch, [&](const BasicBlock *BB) { return InLoop.contains(BB); });
}

Value *inductionAt(IRBuilderBase &B, Instruction &Step, const LoopPair &L, Value *Trip) {
  auto &Phi = *cast<PHINode>(Step.getOperand(0));
  if (&Phi == L.Counter)
    return Trip;
  Value *Start = Phi.getIncomingValueForBlock(L.Preheader), *Amount = Step.getOperand(1);
  if (auto *GEP = dyn_cast<GetElementPtrInst>(&Step))
    return B.CreateGEP(GEP->getSourceElementType(), Start,
                       B.CreateMul(Trip, B.CreateSExtOrTrunc(Amount, Trip->getType())));
  // Where the steps don't wrap, neither does their sum in the counter's width. Saying so lets an
  // index be seen as affine.
  Type *Wide = Step.hasNoSignedWrap() && Phi.getType()->getIntegerBitWidth() < 64 ? Trip->getType()
                                                                                  : Phi.getType();
  const bool Widened = Wide != Phi.getType();
  Value *Distance = B.CreateMul(B.CreateZExtOrTrunc(Trip, Wide), B.CreateSExt(Amount, Wide));
  Value *Sum = B.CreateBinOp(static_cast<Instruction::BinaryOps>(Step.getOpcode()),
                             B.CreateSExt(Start, Wide), Distance);
  return B.CreateTrunc(Sum, Phi.getType(), "", false, Widened);
}

bool isFrameOfCall(const Instruction &I) {
  return isa<LoadInst>(I) && markedRerun(I) == Rerun::Unsaved;
}

static bool callsSweep(ArrayRef<BasicBlock *> Blocks) {
  return any_of(Blocks, [](const BasicBlock *BB) { return any_of(*BB, isFrameOfCall); });
}

Instruction *cloneForRerun(const Instruction &I) {
  Instruction *Copy = I.clone();
  Copy->setMetadata(LLVMContext::MD_alias_scope, nullptr);
  Copy->setMetadata(LLVMContext::MD_noalias, nullptr);
  return Copy;
}

/// The instructions in \p Blocks that aren't in the \p Inner loops.
static SmallVector<Value *> valuesIn(ArrayRef<BasicBlock *> Blocks, ArrayRef<LoopPair> Inner) {
  BlockSet InInner;
  for (const LoopPair &L : Inner)
    insertAll(InInner, L.Blocks);
  SmallVector<Value *> Values;
  for (BasicBlock *BB : Blocks)
    if (!InInner.contains(BB))
      append_range(Values, make_pointer_range(*BB));
  return Values;
}

uint64_t bytesToStore(const LoopPair &L, const Runs &Run, function_ref<bool(Value *)> IsFree) {
  SmallVector<Value *> Values = valuesIn(L.Blocks, L.Inner);
  const auto Own = setOf<DenseSet<Value *>>(Values);
  const auto InLoop = setOf<BlockSet>(L.Blocks);
  const DataLayout &DL = L.Header->getDataLayout();
  erase_if(Values, [&](const Value *V) { return !Run.isDemanded(*V); });
  auto CostsNothing = [&](Value *V) {
    return !Own.contains(V) || inductionStep(*V, L, InLoop) || (IsFree && IsFree(V));
  };
  uint64_t Bytes = 0;
  for (const Value *V : chooseStored(Values, CostsNothing, DL))
    Bytes += sizeOf(V->getType(), DL);
  return Bytes;
}

namespace {
struct Scope {
  SmallVector<BasicBlock *> Blocks; ///< With those of inner loops.
  LoopPair *Loop;                   ///< Null for the function.
  bool InRegisters;                 ///< It runs once before each of its reverse sweeps.
  std::vector<LoopPair> *Pairs;
  std::vector<Scope> Inner = {};
};

class Planner {
public:
  Planner(Sweeps &S, Remarks &Said) : S(S), Said(Said), B(S.Forward->getContext()) {}
  void run();

private:
  std::optional<Slice> findReplay(const LoopPair &L, bool InReplay) const;
  void divide(Scope &Outer, bool InReplay);
  SmallVector<Value *> valuesOf(const Scope &Sc) const;
  BasicBlock *hoist(BasicBlock *BB, const Scope &Sc) const;
  Value *rederive(Value *V, Instruction &At, const DenseSet<Value *> &Own, unsigned Depth);
  void rederiveAddresses(const Scope &Sc);
  void keepAlive(const Scope &Sc);
  bool storeOrRecompute(const Scope &Sc);
  bool settle(const Scope &Sc);

  Sweeps &S;
  Remarks &Said;
  IRBuilder<> B;
  Runs Run;
  DominatorTree DT;
  LoopInfo LI;
  std::deque<std::vector<LoopPair>> ReplayedPairs;
};

/// Brings the values of one scope back, where the reverse sweep uses them.
class Restorer {
public:
  Restorer(const Scope &Sc, const Frame &Stored, const DenseSet<Value *> &Own,
           const DominatorTree &DT)
      : Sc(Sc), Stored(Stored), Own(Own), DT(DT), InLoop(setOf<BlockSet>(Sc.Blocks)) {}

  /// Blocks must be visited after those that dominate them.
  Value *restore(IRBuilderBase &B, Value *Wanted);

private:
  Value *available(Value *V, const BasicBlock *BB) const;

  const Scope &Sc;
  const Frame &Stored;
  const DenseSet<Value *> &Own;
  const DominatorTree &DT;
  const BlockSet InLoop;
  DenseMap<Value *, std::pair<Value *, const BasicBlock *>> Latest;
};
} // namespace

Value *Restorer::available(Value *V, const BasicBlock *BB) const {
  if (!Own.contains(V))
    return V;
  const auto [Copy, Where] = Latest.lookup(V);
  return Copy && DT.dominates(Where, BB) ? Copy : nullptr;
}

Value *Restorer::restore(IRBuilderBase &B, Value *Wanted) {
  const BasicBlock *BB = B.GetInsertBlock();
  // A chain of recomputations can be as long as the function, so it is walked without recursion.
  SmallVector<Value *> Stack{Wanted};
  while (!Stack.empty()) {
    Value *V = Stack.back(), *Copy = available(V, BB);
    if (Copy) {
      Stack.pop_back();
      continue;
    }
    Copy = Stored.load(B, V);
    if (isa<PHINode>(V) && !Copy)
      Copy =
          inductionAt(B, *inductionStep(*V, *Sc.Loop, InLoop), *Sc.Loop, Sc.Loop->ReverseCounter);
    if (!Copy) {
      auto *I = cast<Instruction>(V);
      const size_t Depth = Stack.size();
      copy_if(I->operand_values(), std::back_inserter(Stack),
              [&](Value *Operand) { return !available(Operand, BB); });
      if (Stack.size() > Depth)
        continue;
      Instruction *Again = cloneForRerun(*I);
      for (Use &Operand : Again->operands())
        Operand.set(available(Operand, BB));
      Again->insertBefore(B.GetInsertPoint());
      Copy = Again;
    }
    Latest[V] = {Copy, BB};
  }
  return available(Wanted, BB);
}

static bool innerLoopsStore(const LoopPair &L, const Runs &Run) {
  return any_of(L.Inner, [&](const LoopPair &Inner) {
    return bytesToStore(Inner, Run) || innerLoopsStore(Inner, Run);
  });
}

/// A loop inside a replay can't be checkpointed.
static bool holdsCheckpoints(const LoopPair &L) {
  return any_of(L.Inner, [](const LoopPair &Inner) {
    return (Inner.Cut == LoopPair::Always && !Inner.Obstacle) || holdsCheckpoints(Inner);
  });
}

std::optional<Slice> Planner::findReplay(const LoopPair &L, bool InReplay) const {
  if (ReplayLoops == cl::BOU_FALSE)
    return std::nullopt;
  if (ReplayLoops == cl::BOU_TRUE || isDevice(*S.Forward->getParent()))
    return Slice::find(L, S, Run);
  // The tape of one trip then stays in the cache.
  if (InReplay || holdsCheckpoints(L) || !(innerLoopsStore(L, Run) || callsSweep(L.Blocks)))
    return std::nullopt;
  std::optional<Slice> Body = Slice::find(L, S, Run);
  return Body && Body->Phis.empty() && Body->Arrays.empty() ? Body : std::nullopt;
}

/// Decides for each loop in \p Outer whether it is replayed or taped.
void Planner::divide(Scope &Outer, bool InReplay) {
  for (LoopPair &L : *Outer.Pairs) {
    const std::optional<Slice> Body = findReplay(L, InReplay);
    if (Body) {
      reportReplay(*Body, Said);
      const Replayed R = replay(L, *Body, Run);
      if (S.isRoot() && !InReplay && !isDevice(*S.Forward->getParent()))
        callWithoutTape(L, S);
      Outer.Inner.push_back({R.Blocks, &L, true, &ReplayedPairs.emplace_back(R.Inner)});
    } else {
      Outer.Inner.push_back({L.Blocks, &L, false, &L.Inner});
    }
    divide(Outer.Inner.back(), InReplay || Body);
  }
}

SmallVector<Value *> Planner::valuesOf(const Scope &Sc) const {
  SmallVector<Value *> Values;
  if (!Sc.Loop)
    append_range(Values, make_pointer_range(S.Forward->args()));
  append_range(Values, valuesIn(Sc.Blocks, *Sc.Pairs));
  return Values;
}

/// Steps out of the loops around \p BB in which the values of \p Sc don't change.
BasicBlock *Planner::hoist(BasicBlock *BB, const Scope &Sc) const {
  const Loop *Own = Sc.Loop ? LI.getLoopFor(Sc.Loop->Head) : nullptr;
  for (const Loop *L; (L = LI.getLoopFor(BB)) && L != Own;)
    BB = DT.getNode(L->getHeader())->getIDom()->getBlock();
  return BB;
}

Value *Planner::rederive(Value *V, Instruction &At, const DenseSet<Value *> &Own, unsigned Depth) {
  auto *I = dyn_cast<Instruction>(V);
  auto IsFloating = [](const Value *X) { return X->getType()->isFPOrFPVectorTy(); };
  if (!Depth ||
      !isa_and_nonnull<GetElementPtrInst, CastInst, BinaryOperator, SelectInst, ICmpInst>(I) ||
      I->isIntDivRem() || any_of(I->operand_values(), IsFloating) || !Own.contains(I) ||
      DT.dominates(I, &At))
    return V;
  Instruction *Copy = I->clone();
  for (Use &Operand : Copy->operands())
    Operand.set(rederive(Operand, At, Own, Depth - 1));
  Copy->insertBefore(At.getIterator());
  return Copy;
}

/// An address that is kept alive past a branch becomes a phi, which hides from Lower what it is
/// made of. It is cheap to compute again.
void Planner::rederiveAddresses(const Scope &Sc) {
  const SmallVector<Value *> Values = valuesOf(Sc);
  const auto Own = setOf<DenseSet<Value *>>(Values);
  for (Value *V : Values)
    for (Use &U : make_early_inc_range(V->uses()))
      if (auto *Access = cast<Instruction>(U.getUser());
          V->getType()->isPointerTy() && isSharedAccess(*Access) && Run.crosses(U))
        U.set(rederive(V, *Runs::blockOf(U)->getFirstInsertionPt(), Own, MaxRederived));
}

/// The reverse sweep only uses a value on paths that defined it, but dominance doesn't show that.
void Planner::keepAlive(const Scope &Sc) {
  for (Value *V : valuesOf(Sc)) {
    auto *Def = dyn_cast<Instruction>(V);
    SmallVector<Use *> Stranded;
    for (Use &U : V->uses())
      if (Def && Run.crosses(U) && !DT.dominates(Def, U))
        Stranded.push_back(&U);
    if (Stranded.empty())
      continue;
    B.SetInsertPoint(after(*Def));
    Value *Variable = createLocal(B, V->getType());
    B.CreateStore(V, Variable);
    // Without this, the value of one replay would be kept for the next.
    if (Sc.Loop)
      new StoreInst(PoisonValue::get(V->getType()), Variable, Sc.Loop->Head->getFirstInsertionPt());
    for (Use *U : Stranded) {
      B.SetInsertPoint(Runs::blockOf(*U)->getFirstInsertionPt());
      U->set(B.CreateLoad(V->getType(), Variable));
    }
  }
}

bool Planner::storeOrRecompute(const Scope &Sc) {
  SmallVector<Value *> Values = valuesOf(Sc);
  // What the root starts with is there throughout.
  if (!Sc.Loop && S.isRoot())
    erase_if(Values, [&](const Value *V) {
      const auto *Local = dyn_cast<AllocaInst>(V);
      return isa<Argument>(V) || V == S.ForwardTape || (Local && Local->isStaticAlloca());
    });
  const auto Own = setOf<DenseSet<Value *>>(Values);
  const auto InLoop = setOf<BlockSet>(Sc.Blocks);
  SmallVector<Value *> Demanded;
  SmallVector<std::pair<BasicBlock *, Use *>> Uses;
  for (Value *V : Values) {
    for (Use &U : V->uses())
      if (Run.crosses(U))
        Uses.emplace_back(hoist(Runs::blockOf(U), Sc), &U);
    if (!Uses.empty() && Uses.back().second->get() == V)
      Demanded.push_back(V);
  }
  auto IsFree = [&](Value *V) {
    return !Own.contains(V) || (Sc.Loop && inductionStep(*V, *Sc.Loop, InLoop));
  };
  const SmallVector<Value *> Chosen = chooseStored(Demanded, IsFree, S.Forward->getDataLayout());
  const Frame Stored(S, Sc.Loop, Chosen);
  reportFrame(Sc.Loop, Demanded, Chosen, Stored.bytes(), Said);

  stable_sort(Uses, [&](const auto &X, const auto &Y) {
    return DT.getNode(X.first)->getDFSNumIn() < DT.getNode(Y.first)->getDFSNumIn();
  });
  Restorer Restored(Sc, Stored, Own, DT);
  B.ClearInsertionPoint();
  for (auto [BB, U] : Uses) {
    if (B.GetInsertBlock() != BB)
      B.SetInsertPoint(BB->getFirstInsertionPt());
    U->set(Restored.restore(B, U->get()));
  }
  return !Chosen.empty();
}

/// Returns whether \p Sc leaves anything on the tape.
bool Planner::settle(const Scope &Sc) {
  bool Taped = Sc.Loop && callsSweep(Sc.Blocks);
  for (const Scope &Inner : Sc.Inner)
    Taped |= settle(Inner);
  if (Sc.Loop && Sc.Loop->Cut == LoopPair::IfInnerTapes)
    Sc.Loop->Cut = Taped ? LoopPair::Always : LoopPair::Never;
  auto IsDemanded = [&](const Value *V) { return Run.isDemanded(*V); };
  if (!Sc.InRegisters || (!Sc.Loop && !isDevice(*S.Forward->getParent()) &&
                          count_if(valuesOf(Sc), IsDemanded) > MaxKeptAlive))
    return storeOrRecompute(Sc) || Taped;
  if (isDevice(*S.Forward->getParent()))
    rederiveAddresses(Sc);
  keepAlive(Sc);
  if (Sc.Loop && Taped) {
    B.SetInsertPoint(Sc.Loop->Head->getFirstInsertionPt());
    Value *Mark = callRuntime(B, "tape_mark", S.ReverseTape, B.getPtrTy());
    B.SetInsertPoint(Sc.Loop->Tail->getTerminator());
    callRuntime(B, "tape_rewind", {S.ReverseTape, Mark});
  }
  return false;
}

void Planner::run() {
  for (const BasicBlock *BB : S.ReverseBlocks)
    Run.assign(BB, Runs::Reverse);
  if (!S.Loops.empty() && !isDevice(*S.Forward->getParent()))
    takeSnapshots(S, Run, Said);
  const auto Reverse = setOf<BlockSet>(S.ReverseBlocks);
  Scope Whole{{}, nullptr, S.isRoot(), &S.Loops};
  for (BasicBlock &BB : *S.Forward)
    if (!Reverse.contains(&BB))
      Whole.Blocks.push_back(&BB);
  divide(Whole, false);
  DT.recalculate(*S.Reverse);
  DT.updateDFSNumbers();
  LI.analyze(DT);
  settle(Whole);
  if (!S.isRoot())
    adoptLocations(*S.Reverse);
}

void planStorage(Sweeps &S, Remarks &Said) { Planner(S, Said).run(); }

} // namespace adpass
