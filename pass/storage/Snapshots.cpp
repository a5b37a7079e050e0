#include "storage/Snapshots.h"

#include "analyse/Extents.h"
#include "storage/Report.h"
#include "support/Operations.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace adpass {

/// Bounds the time that grouping takes.
static constexpr size_t MaxLoads = 256;

namespace {
/// Loads of one type in one block, from neighbouring addresses.
struct Group {
  SmallVector<LoadInst *> Loads;
  Extent Bytes;
};

struct RowCopy {
  CallInst *Copy; ///< Of the first row.
  Span Rows;
};

class Snapshots : Extents {
public:
  Snapshots(Sweeps &S, const Runs &Run, Remarks &Said)
      : Extents(*S.Forward), S(S), Run(Run), Said(Said),
        Expander(ADPASS_EXPANDER_ARGS(SE, "snapshot")) {}

  void visit(LoopPair &L);
  void copyOtherRows();

private:
  SmallVector<Group> findGroups(const LoopPair &L);
  bool widenToReuse(Group &G);
  void take(const Group &G);
  Value *expand(const SCEV *Expression, IRBuilderBase &B);

  Sweeps &S;
  const Runs &Run;
  Remarks &Said;
  SCEVExpander Expander;
  LoopToScevMapT Counters;
  SmallVector<RowCopy> RowCopies;
};
} // namespace

SmallVector<Group> Snapshots::findGroups(const LoopPair &L) {
  SmallVector<LoadInst *> Rest;
  for (BasicBlock *BB : L.Blocks)
    for (Instruction &I : *BB)
      if (isa<LoadInst>(I) && steadyLoops(I) && markedRerun(I) < Rerun::Once &&
          (I.getType()->isFloatingPointTy() || I.getType()->isIntegerTy(32)) &&
          LI.getLoopFor(BB)->getHeader() == L.Header && Rest.size() < MaxLoads)
        Rest.push_back(cast<LoadInst>(&I));
  SmallVector<Group> Groups;
  while (!Rest.empty()) {
    LoadInst *First = Rest.pop_back_val();
    const SCEV *Base = exact(First->getPointerOperand());
    const int64_t Size = sizeOf(First->getType(), First->getDataLayout());
    int64_t Low = 0, High = 0;
    SmallVector<LoadInst *> Loads{First};
    auto Joins = [&](LoadInst *Other) {
      const auto Distance =
          Other->getParent() == First->getParent() && Other->getType() == First->getType()
              ? SE.computeConstantDifference(exact(Other->getOperand(0)), Base)
              : std::nullopt;
      const int64_t At = Distance ? Distance->getSExtValue() : 0;
      if (!Distance || At % Size || At < Low - 2 * Size || At > High + 2 * Size)
        return false;
      Low = std::min(Low, At);
      High = std::max(High, At);
      Loads.push_back(Other);
      return true;
    };
    for (size_t Before = 0; std::exchange(Before, Loads.size()) != Loads.size();)
      erase_if(Rest, Joins);
    Groups.push_back(
        {Loads, of(*First->getParent(), SE.getAddExpr(Base, SE.getConstant(APInt(64, Low, true))),
                   SE.getConstant(APInt(64, High - Low + Size)))});
  }
  return Groups;
}

/// Extends \p G to the outermost loop that reads some of it again, if there is one.
bool Snapshots::widenToReuse(Group &G) {
  unsigned Levels = ~0U;
  for (const LoadInst *Load : G.Loads)
    Levels = std::min(Levels, steadyLoops(*Load));
  for (std::optional<Extent> E = G.Bytes; Levels-- && (E = widen(*E));)
    if (E->Rereads)
      G.Bytes = *E;
  return G.Bytes.Over;
}

/// Storage can recompute what depends on the loops' counters.
Value *Snapshots::expand(const SCEV *Expression, IRBuilderBase &B) {
  return Expander.expandCodeFor(SCEVLoopAddRecRewriter::rewrite(Expression, Counters, SE), nullptr,
                                B.GetInsertPoint());
}

void Snapshots::take(const Group &G) {
  const Extent &E = G.Bytes;
  IRBuilder<> B(E.Block->getTerminator());
  B.SetCurrentDebugLocation(G.Loads.front()->getDebugLoc());
  const Span Read = emit(E, B, [&](const SCEV *Part) { return expand(Part, B); });
  Value *Copy =
      callRuntime(B, "tape_reserve_arrays", {S.ForwardTape, Read.Rows, Read.Bytes}, B.getPtrTy());
  CallInst *FirstRow = B.CreateMemCpy(Copy, {}, Read.Start, {}, Read.Bytes);
  if (E.RowLoop)
    RowCopies.push_back({FirstRow, Read});
  for (LoadInst *Load : G.Loads) {
    const SCEV *Offset = SE.getMinusSCEV(exact(Load->getPointerOperand()), E.Start);
    if (E.RowLoop)
      Offset = SE.getAddExpr(
          Offset, SE.getMulExpr(SE.getMinusSCEV(E.Bytes, E.Pitch), Counters.lookup(E.RowLoop)));
    B.SetInsertPoint(Load);
    Load->setOperand(0, B.CreateInBoundsPtrAdd(Copy, expand(Offset, B)));
    Load->setAlignment(Align(1));
    Load->setAAMetadata(AAMDNodes());
    markRerun(*FirstRow, std::max(markedRerun(*FirstRow), markedRerun(*Load)));
    markRerun(*Load, Rerun::Again);
    markRepeatable(*Load);
    reportSnapshot(*Load, Said);
  }
}

void Snapshots::visit(LoopPair &L) {
  Counters[LI.getLoopFor(L.Header)] = SE.getUnknown(L.Counter);
  SmallVector<Group> Groups = findGroups(L);
  erase_if(Groups, [&](Group &G) { return !widenToReuse(G); });
  SmallPtrSet<const Value *, 16> Copied, Wanted;
  for (const Group &G : Groups)
    insertAll(Copied, G.Loads);
  if (!Groups.empty()) {
    uint64_t With = bytesToStore(
        L, Run, [&](Value *V) { return Copied.contains(V) && (Wanted.insert(V), true); });
    erase_if(Groups, [&](const Group &G) {
      return none_of(G.Loads, [&](const Value *Load) { return Wanted.contains(Load); });
    });
    // A copy for this loop alone still takes a number a trip.
    for (const Group &G : Groups)
      if (G.Bytes.Over->getHeader() == L.Header && !isa<SCEVConstant>(G.Bytes.Bytes))
        With += sizeOf(G.Loads.front()->getType(), L.Header->getDataLayout());
    if (With < bytesToStore(L, Run))
      for (const Group &G : Groups)
        take(G);
  }
  for (LoopPair &Inner : L.Inner)
    visit(Inner);
}

/// Tells \p Loops that \p Old now goes on, through \p Between, in \p Rest.
static void noteSplit(std::vector<LoopPair> &Loops, BasicBlock *Old, BasicBlock *Between,
                      BasicBlock *Rest) {
  for (LoopPair &L : Loops) {
    L.Preheader = L.Preheader == Old ? Rest : L.Preheader;
    if (is_contained(L.Blocks, Old))
      L.Blocks.append({Between, Rest});
    noteSplit(L.Inner, Old, Between, Rest);
  }
}

/// This changes the control flow, and so comes last.
void Snapshots::copyOtherRows() {
  for (auto &[Copy, Read] : RowCopies) {
    BasicBlock *Old = Copy->getParent();
    const auto [Body, Row] = SplitBlockAndInsertSimpleForLoop(Read.Rows, placeOf(Copy));
    noteSplit(S.Loops, Old, Body->getParent(), Copy->getParent());
    Copy->moveBefore(placeOf(Body));
    IRBuilder<> B(Copy);
    Copy->setArgOperand(0, B.CreatePtrAdd(Copy->getArgOperand(0), B.CreateMul(Row, Read.Bytes)));
    Copy->setArgOperand(1, B.CreatePtrAdd(Read.Start, B.CreateMul(Row, Read.Pitch)));
  }
}

void takeSnapshots(Sweeps &Root, const Runs &Run, Remarks &Said) {
  Snapshots Copies(Root, Run, Said);
  for (LoopPair &L : Root.Loops)
    Copies.visit(L);
  Copies.copyOtherRows();
}

} // namespace adpass
