// A nest whose inner loop walks down columns is turned inside out, a tile of the outer loop at a
// time. What passes between its three parts gets an array, so each sum keeps its order:
//
//   for j:                          for each tile of j:
//     s = before(j)                   for j: s[j] = before(j)
//     for k: s += a[k] * b[k][j]  =>  for k: for j: s[j] += a[k] * b[k][j]
//     after(j, s)                     for j: after(j, s[j])
//
// LLVM only interchanges perfect nests, and can't tell that additions to shadows commute.

#include "support/Operations.h"
#include "tune/Tune.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include <deque>

namespace adpass {

static Value *lookupOrSelf(const DenseMap<Value *, Value *> &Map, Value *V) {
  Value *Found = Map.lookup(V);
  return Found ? Found : V;
}

/// The arrays of a tile have this many elements together, so they stay in the first cache.
static constexpr uint64_t TileElements = 1024, MaxArrays = 16;
static constexpr uint64_t FewestTrips = 8;

namespace {
enum Part { Before, Body, After };

/// A value that is affine in the trips of the two loops.
struct Walk {
  Value *Start, *PerOuter, *PerInner;
};

class Nest {
public:
  Nest(Tuner &T, Loop &Inner) : T(T), Inner(Inner), Outer(*Inner.getParentLoop()) {}

  /// Decides, and computes in the preheader what the new loops need.
  bool plan();
  void rewrite();

private:
  bool findPath();
  bool findAccesses();
  bool isProfitable();
  bool isLegal();
  bool walks(Value *V);
  bool need(Value *V, Part In);
  bool findNeeded();
  Value *resolve(Value *V) const;
  Value *nextOf(PHINode &Phi) const;

  uint64_t tileTrips() const { return TileElements / bit_ceil(Arrays.size()); }
  Value *copyOf(IRBuilderBase &B, Value *V, Part In);
  Value *element(IRBuilderBase &B, Value *V);
  void emitPart(Instruction *At, Part In, Value *First, Value *Count);

  Tuner &T;
  Loop &Inner, &Outer;
  /// The blocks of one trip, given the guards.
  MapVector<BasicBlock *, Part> Path;
  SmallVector<std::pair<Value *, bool>> Guards;
  std::array<Accesses, 3> Memory;
  Tuner::Checks Apart;
  bool Descends = false;

  MapVector<Value *, Walk> Walks;
  SmallPtrSet<Value *, 32> Needed;
  MapVector<Value *, AllocaInst *> Arrays; ///< For what passes between parts or inner trips.
  DenseMap<Value *, Value *> Finals;
  MapVector<PHINode *, AllocaInst *> Carried; ///< For what the last part carries along.
  SmallVector<Accumulation> Totals;           ///< Whose addresses only the inner loop moves.
  Value *Allowed = nullptr, *OuterTrips = nullptr, *InnerTrips = nullptr;

  DenseMap<Value *, Value *> Copies;
  Value *OuterTrip = nullptr, *InnerTrip = nullptr, *Slot = nullptr;
};
} // namespace

bool Nest::findPath() {
  Part In = Before;
  for (BasicBlock *BB = Outer.getHeader(); Path.insert({BB, In}).second;) {
    const auto *Branch = dyn_cast<BranchInst>(BB->getTerminator());
    if (BB == Outer.getLoopLatch() || !Branch)
      return Branch && In == After;
    if (In == Body) {
      BB = Inner.getExitBlock();
    } else if (Branch->isUnconditional()) {
      BB = Branch->getSuccessor(0);
    } else {
      const bool Holds = T.DT.dominates(Branch->getSuccessor(0), Inner.getHeader());
      if (In == After || !Outer.isLoopInvariant(Branch->getCondition()))
        return false;
      Guards.emplace_back(Branch->getCondition(), Holds);
      BB = Branch->getSuccessor(!Holds);
    }
    In = BB == Inner.getHeader() ? Body : In == Before ? Before : After;
  }
  return false;
}

bool Nest::findAccesses() {
  return all_of(Path, [&](auto &Each) { return Memory[Each.second].add(*Each.first); }) &&
         none_of(Memory[Body].Plain, IsaPred<StoreInst>);
}

/// Whether the body walks down some column, and along no row that would become one.
bool Nest::isProfitable() {
  bool Gains = false;
  for (Instruction &I : *Inner.getHeader())
    if (isa<LoadInst, StoreInst>(I)) {
      const int64_t Size = sizeOf(getLoadStoreType(&I), I.getDataLayout());
      const std::optional<int64_t> Along = T.stepOf(I, Outer), Down = T.stepOf(I, Inner);
      if (!Along || (*Along && std::abs(*Along) != Size) || !walks(getLoadStorePointerOperand(&I)))
        return false;
      if (*Along && (!Down || std::abs(*Down) >= 8 * Size)) {
        Gains = true;
        Descends = *Along < 0;
      }
    }
  return Gains;
}

bool Nest::isLegal() {
  SmallVector<std::tuple<Instruction *, Part, bool>> All;
  for (const Part In : {Before, Body, After}) {
    for (Instruction *I : Memory[In].Plain)
      All.emplace_back(I, In, false);
    for (const Accumulation &Sum : Memory[In].Sums)
      All.emplace_back(Sum.Store, In, Sum.isTight());
  }
  for (auto [Index, First] : enumerate(All))
    for (auto [B, PartOfB, BAdds] : drop_begin(All, Index + 1)) {
      auto [A, PartOfA, AAdds] = First;
      // A cell of one outer trip's own sees the parts in their old order.
      const bool IsOwn =
          T.exact(getLoadStorePointerOperand(A)) == T.exact(getLoadStorePointerOperand(B)) &&
          getLoadStoreType(A) == getLoadStoreType(B) && PartOfA != Body && PartOfB != Body &&
          std::abs(T.stepOf(*A, Outer).value_or(0)) >=
              static_cast<int64_t>(sizeOf(getLoadStoreType(A), A->getDataLayout()));
      if ((PartOfA != PartOfB || PartOfA == Body) && !(AAdds && BAdds) && !IsOwn &&
          !T.commute(*A, *B, Outer, Apart))
        return false;
    }
  copy_if(Memory[Body].Sums, std::back_inserter(Totals),
          [&](const Accumulation &Sum) { return T.stepOf(*Sum.Store, Outer) == 0; });
  return true;
}

bool Nest::walks(Value *V) {
  if (!V->getType()->isIntOrPtrTy() || V->getType()->getScalarSizeInBits() > 64 ||
      any_of(std::array{&Inner, &Outer}, [&](const Loop *L) {
        const SCEV *Stride = T.strideOf(T.exact(V), *L);
        return !Stride || !T.SE.isLoopInvariant(Stride, &Outer);
      }))
    return false;
  Walks.insert({V, {}});
  return true;
}

/// Looks through the phis at which the path joins others.
Value *Nest::resolve(Value *V) const {
  const auto *Phi = dyn_cast<PHINode>(V);
  if (!Phi || !Outer.contains(Phi) ||
      is_contained({Inner.getHeader(), Outer.getHeader()}, Phi->getParent()))
    return V;
  return resolve(Phi->getIncomingValueForBlock(
      std::prev(Path.find(const_cast<BasicBlock *>(Phi->getParent())))->first));
}

Value *Nest::nextOf(PHINode &Phi) const {
  return Phi.getIncomingValueForBlock(Inner.contains(&Phi) ? Inner.getHeader()
                                                           : Outer.getLoopLatch());
}

/// Notes that part \p In uses \p V, and says whether it can.
bool Nest::need(Value *V, Part In) {
  auto *I = dyn_cast<Instruction>(resolve(V));
  if (!I || !Outer.contains(I))
    return true;
  const Part Home = Path.lookup(I->getParent());
  if (Home <= In && (Home != Body || In == Body) && walks(I))
    return true;
  auto *Phi = dyn_cast<PHINode>(I);
  if (Phi && Home == Before)
    return In == After && (!Carried.insert({Phi, nullptr}).second || need(nextOf(*Phi), After));
  if (Phi && In == After)
    return false;
  // A phi's array holds its next value once the inner loop has ended.
  if (Home == Body && In == After)
    for (PHINode &Holder : Inner.getHeader()->phis())
      if (nextOf(Holder) == I && !walks(&Holder)) {
        Finals[I] = &Holder;
        return need(&Holder, Body);
      }
  if (Phi || Home != In)
    Arrays.insert({I, nullptr});
  if (!Needed.insert(I).second)
    return true;
  if (Phi)
    return need(Phi->getIncomingValueForBlock(Inner.getLoopPreheader()), Before) &&
           need(nextOf(*Phi), Body);
  return all_of(I->operand_values(), [&](Value *Operand) { return need(Operand, Home); });
}

bool Nest::findNeeded() {
  for (auto [BB, In] : Path)
    for (Instruction &I : *BB)
      if (isa<StoreInst>(I) && !need(&I, In))
        return false;
  return all_of(Outer.getExitBlock()->phis(),
                [&](PHINode &Phi) { return need(Phi.getOperand(0), After); }) &&
         Arrays.size() <= MaxArrays;
}

bool Nest::plan() {
  const SCEV *Rows = T.tripsOf(Inner), *Columns = T.tripsOf(Outer);
  if (Outer.getSubLoops().size() != 1 || !Columns || !Outer.hasDedicatedExits() ||
      !T.SE.isLoopInvariant(Rows, &Outer) || !findPath() || !findAccesses() || !isProfitable() ||
      !isLegal() || !findNeeded())
    return false;
  const SCEV *Zero = T.SE.getZero(Rows->getType());
  for (auto &[V, W] : Walks) {
    const SCEV *S = T.exact(V);
    W = {T.expand(T.at(T.at(S, Inner, Zero), Outer, Zero), Outer),
         T.expand(T.strideOf(S, Outer), Outer), T.expand(T.strideOf(S, Inner), Outer)};
  }
  InnerTrips = T.expand(Rows, Outer);
  OuterTrips = T.expand(Columns, Outer);
  IRBuilder<> B(Outer.getLoopPreheader()->getTerminator());
  Allowed =
      B.CreateAnd(B.CreateICmpUGE(OuterTrips, B.getInt64(FewestTrips)), T.passes(Apart, Outer));
  for (auto [Condition, Holds] : reverse(Guards))
    Allowed = B.CreateLogicalAnd(Holds ? Condition : B.CreateNot(Condition), Allowed);
  return true;
}

Value *Nest::element(IRBuilderBase &B, Value *V) {
  AllocaInst *&Array = Arrays[V];
  if (!Array) {
    Array = createLocal(B, ArrayType::get(V->getType(), tileTrips()), "tile");
    Array->setAlignment(std::max(Array->getAlign(), Align(64)));
  }
  return B.CreateInBoundsGEP(V->getType(), Array, Slot);
}

Value *Nest::copyOf(IRBuilderBase &B, Value *V, Part In) {
  V = resolve(V);
  V = In == After ? lookupOrSelf(Finals, V) : V;
  if (Outer.isLoopInvariant(V) || Copies.contains(V))
    return lookupOrSelf(Copies, V);
  if (Arrays.contains(V)) {
    LoadInst *Load = B.CreateLoad(V->getType(), element(B, V));
    if (Path.lookup(cast<Instruction>(V)->getParent()) != In)
      markRepeatable(*Load);
    return Copies[V] = Load;
  }
  if (AllocaInst *Variable = Carried.lookup(dyn_cast<PHINode>(V)))
    return Copies[V] = B.CreateLoad(V->getType(), Variable);
  const Walk W = Walks.lookup(V);
  Value *Down = B.CreateMul(W.PerInner, In == Body ? InnerTrip : B.getInt64(0));
  Value *Along = B.CreateMul(W.PerOuter, OuterTrip, "", false, V->getType()->isPointerTy());
  if (!V->getType()->isPointerTy())
    return Copies[V] = B.CreateTrunc(B.CreateAdd(B.CreateAdd(W.Start, Down), Along), V->getType());
  // The vectoriser wants to know that an address doesn't wrap.
  return Copies[V] = B.CreatePtrAdd(B.CreatePtrAdd(W.Start, Down), Along, "",
                                    GEPNoWrapFlags::noUnsignedSignedWrap());
}

/// Emits a loop that does part \p In of the \p Count outer trips from \p First.
void Nest::emitPart(Instruction *At, Part In, Value *First, Value *Count) {
  IRBuilder<> B(At);
  Copies.clear();
  DenseMap<const Instruction *, AllocaInst *> Subtotals;
  for (const Accumulation &Sum : In == Body ? Totals : ArrayRef<Accumulation>()) {
    AllocaInst *Variable = Subtotals[Sum.Load] = createLocal(B, Sum.Load->getType());
    Variable->setAlignment(std::max(Sum.Load->getAlign(), Sum.Store->getAlign()));
    B.CreateStore(Constant::getNullValue(Sum.Load->getType()), Subtotals[Sum.Store] = Variable);
  }
  const auto [Inside, Index] = SplitBlockAndInsertSimpleForLoop(Count, placeOf(At));
  B.SetInsertPoint(Inside);
  // The body may take its trips in any order, and so goes up through memory.
  Value *Mirrored = Descends ? B.CreateNSWSub(B.CreateSub(Count, B.getInt64(1)), Index) : Index;
  Slot = In == Body ? Index : Mirrored;
  OuterTrip = B.CreateNSWAdd(First, In == Body ? Mirrored : Index);

  for (auto [BB, Home] : Path)
    for (Instruction &I : *BB)
      if (Home == In && Needed.contains(&I) && !isa<PHINode>(I)) {
        Instruction *Copy = I.clone();
        for (Use &Operand : Copy->operands())
          Operand.set(copyOf(B, Operand, In));
        Copies[&I] = B.Insert(Copy);
        Copy->setDebugLoc(I.getDebugLoc());
        if (AllocaInst *Variable = Subtotals.lookup(&I))
          Copy->setOperand(isa<StoreInst>(I), Variable);
        if (Arrays.contains(&I))
          B.CreateStore(Copy, element(B, &I));
      }
  // Phis take their new values all at once.
  SmallVector<std::pair<Value *, Value *>> Updates;
  for (PHINode &Phi : Inner.getHeader()->phis())
    if (In != After && Arrays.contains(&Phi)) {
      Value *New =
          In == Body ? nextOf(Phi) : Phi.getIncomingValueForBlock(Inner.getLoopPreheader());
      New = copyOf(B, New, In);
      Updates.emplace_back(New, element(B, &Phi));
    }
  if (In == After) {
    for (auto [Phi, Variable] : Carried)
      Updates.emplace_back(copyOf(B, nextOf(*Phi), In), Variable);
    for (PHINode &Phi : Outer.getExitBlock()->phis())
      copyOf(B, Phi.getOperand(0), In);
  }
  for (auto [New, Address] : Updates)
    B.CreateStore(New, Address);

  B.SetInsertPoint(At);
  for (auto [Load, Store] : In == Body ? Totals : ArrayRef<Accumulation>()) {
    Value *Cell = Copies.lookup(resolve(Load->getOperand(0)));
    Cell = Cell ? Cell : Load->getOperand(0);
    Value *Old = B.CreateAlignedLoad(Load->getType(), Cell, Load->getAlign());
    Value *Sum = createSum(B, Old, B.CreateLoad(Load->getType(), Subtotals.lookup(Load)));
    B.CreateAlignedStore(Sum, Cell, Load->getAlign());
  }
}

void Nest::rewrite() {
  BasicBlock *Preheader = Outer.getLoopPreheader(), *Exit = Outer.getExitBlock();
  BasicBlock *Start = BasicBlock::Create(Exit->getContext(), "tiles", Exit->getParent());
  Instruction *End = BranchInst::Create(Exit, Start);
  IRBuilder<> B(End);
  for (auto &[Phi, Variable] : Carried)
    B.CreateStore(Phi->getIncomingValueForBlock(Preheader),
                  Variable = createLocal(B, Phi->getType()));
  Value *Length = B.getInt64(tileTrips());
  Value *Tiles = B.CreateUDiv(B.CreateAdd(OuterTrips, B.getInt64(tileTrips() - 1)), Length);
  const auto [InTile, Tile] = SplitBlockAndInsertSimpleForLoop(Tiles, placeOf(End));
  B.SetInsertPoint(InTile);
  Value *First = B.CreateMul(Tile, Length);
  Value *Count = B.CreateBinaryIntrinsic(Intrinsic::umin, B.CreateSub(OuterTrips, First), Length);
  emitPart(&*InTile, Before, First, Count);
  const auto [InRow, Row] = SplitBlockAndInsertSimpleForLoop(InnerTrips, placeOf(InTile));
  InnerTrip = Row;
  emitPart(&*InRow, Body, First, Count);
  emitPart(&*InTile, After, First, Count);
  for (PHINode &Phi : Exit->phis())
    Phi.addIncoming(copyOf(B, Phi.getOperand(0), After), End->getParent());
  ReplaceInstWithInst(Preheader->getTerminator(),
                      BranchInst::Create(Start, Outer.getHeader(), Allowed));
}

bool interchangeLoops(Tuner &T) {
  std::deque<Nest> Nests;
  for (Loop *L : T.simpleLoops())
    if (L->getParentLoop() && !Nests.emplace_back(T, *L).plan())
      Nests.pop_back();
  for (Nest &Each : Nests)
    Each.rewrite();
  return !Nests.empty();
}

} // namespace adpass
