#include "analyse/Extents.h"

#include "prepare/Loops.h"
#include "rules/Library.h"
#include "support/Operations.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace adpass {

using namespace PatternMatch;

static constexpr unsigned MaxDerivation = 24;

static bool cannotWrap(const Value &V) {
  const auto *Op = dyn_cast<OverflowingBinaryOperator>(&V);
  return Op && (Op->hasNoSignedWrap() || V.getType()->isIntegerTy(64));
}

/// \p S, unless it can't be computed in \p BB, or only from the insides of another loop.
const SCEV *Extents::askScalarEvolution(const SCEV *S, const BasicBlock &BB) {
  const bool Unusable =
      isa<SCEVCouldNotCompute>(S) || SCEVExprContains(S, [&](const SCEV *Part) {
        if (const auto *Quotient = dyn_cast<SCEVUDivExpr>(Part))
          return !isa<SCEVConstant>(Quotient->getRHS());
        const auto *Rec = dyn_cast<SCEVAddRecExpr>(Part);
        const auto *Leaf = dyn_cast<SCEVUnknown>(Part);
        const auto *I = Leaf ? dyn_cast<Instruction>(Leaf->getValue()) : nullptr;
        const Loop *L = Rec ? Rec->getLoop() : I ? LI.getLoopFor(I->getParent()) : nullptr;
        return L && !L->contains(&BB);
      });
  return Unusable || SE.getTypeSizeInBits(S->getType()) > 64 ? nullptr : S;
}

const SCEV *Extents::derive(Value *V) {
  Type *Word = Type::getInt64Ty(V->getContext());
  auto *I = dyn_cast<Instruction>(V);
  Value *X, *Y;
  const APInt *C;
  if (!I)
    return SE.getSCEV(V);
  if (auto *GEP = dyn_cast<GEPOperator>(V)) {
    VariableOffsets Indices;
    APInt Offset(64, 0);
    if (!GEP->collectOffset(I->getDataLayout(), 64, Indices, Offset))
      return nullptr;
    SmallVector<const SCEV *> Terms{exact(GEP->getPointerOperand()), SE.getConstant(Offset)};
    for (const auto &[Index, Size] : Indices)
      Terms.push_back(SE.getMulExpr(exact(Index), SE.getConstant(Size)));
    return SE.getAddExpr(Terms);
  }
  if (match(V, m_CombineOr(m_SExtLike(m_Value(X)), m_NSWTrunc(m_Value(X)))))
    return exact(X);
  if (cannotWrap(*V) && match(V, m_Add(m_Value(X), m_Value(Y))))
    return SE.getAddExpr(exact(X), exact(Y));
  if (cannotWrap(*V) && match(V, m_Sub(m_Value(X), m_Value(Y))))
    return SE.getMinusSCEV(exact(X), exact(Y));
  if (cannotWrap(*V) && match(V, m_Mul(m_Value(X), m_Value(Y))))
    return SE.getMulExpr(exact(X), exact(Y));
  if (cannotWrap(*V) && match(V, m_Shl(m_Value(X), m_APInt(C))) && C->ult(63))
    return SE.getMulExpr(exact(X), SE.getConstant(Word, uint64_t{1} << C->getZExtValue()));

  const Loop *L = LI.getLoopFor(I->getParent());
  auto *Phi = L && L->getHeader() == I->getParent() ? dyn_cast<PHINode>(I) : nullptr;
  if (Instruction *Step = Phi && L->getLoopPreheader() && L->getLoopLatch()
                              ? inductionStep(*Phi, *L->getLoopLatch(),
                                              [&](const BasicBlock *BB) { return L->contains(BB); })
                              : nullptr;
      Step && cannotWrap(*Step)) {
    const SCEV *Amount = exact(Step->getOperand(1));
    return SE.getAddRecExpr(exact(Phi->getIncomingValueForBlock(L->getLoopPreheader())),
                            isa<SubOperator>(Step) ? SE.getNegativeSCEV(Amount) : Amount, L,
                            SCEV::FlagAnyWrap);
  }
  return Phi || isa<ZExtInst>(I) ? askScalarEvolution(SE.getSCEV(V), *I->getParent()) : nullptr;
}

const SCEV *Extents::exact(Value *V) {
  if (const SCEV *Found = Known.lookup(V))
    return Found;
  const SaveAndRestore Deeper(Depth, Depth + 1);
  const SCEV *S = Depth < MaxDerivation ? derive(V) : nullptr;
  S = S ? S : SE.getUnknown(V);
  if (S->getType()->isIntegerTy())
    S = SE.getTruncateOrSignExtend(S, Type::getInt64Ty(V->getContext()));
  return Known[V] = S;
}

const SCEV *Extents::strideOf(const SCEV *S, const Loop &L) {
  if (SE.isLoopInvariant(S, &L))
    return SE.getZero(SE.getEffectiveSCEVType(S->getType()));
  const auto *Rec = dyn_cast<SCEVAddRecExpr>(S);
  if (!Rec || !Rec->isAffine())
    return nullptr;
  if (Rec->getLoop() == &L)
    return Rec->getOperand(1);
  return SE.isLoopInvariant(Rec->getOperand(1), &L) ? strideOf(Rec->getStart(), L) : nullptr;
}

const SCEV *Extents::at(const SCEV *S, const Loop &L, const SCEV *Trip) {
  LoopToScevMapT Map{{&L, Trip}};
  return SCEVLoopAddRecRewriter::rewrite(S, Map, SE);
}

static bool mayNotReturn(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return I.mayThrow() || (Call && !Call->willReturn() && !isRuntimeCall(I, "") &&
                          is_contained({CallKind::Defined, CallKind::Opaque}, classify(*Call)));
}

const SCEV *Extents::tripsOf(const Loop &L) {
  const auto [Found, IsNew] = Trips.try_emplace(&L);
  BasicBlock *Latch = L.getLoopLatch();
  if (!IsNew || !Latch || !L.getLoopPreheader() || L.getExitingBlock() != Latch ||
      any_of(L.blocks(), [](const BasicBlock *BB) { return any_of(*BB, mayNotReturn); }))
    return Found->second;
  // The usual loop gets a count in the same terms as its addresses.
  CmpPredicate Order;
  Value *Index, *Bound;
  if (match(Latch->getTerminator(),
            m_Br(m_ICmp(Order, m_NSWAdd(m_Value(Index), m_One()), m_Value(Bound)),
                 m_SpecificBB(L.getHeader()), m_BasicBlock())) &&
      Order == ICmpInst::ICMP_SLT && isa<PHINode>(Index) && L.isLoopInvariant(Bound))
    if (const SCEV *Step = strideOf(exact(Index), L);
        Step && Step->isOne() && cast<PHINode>(Index)->getParent() == L.getHeader()) {
      Value *First = cast<PHINode>(Index)->getIncomingValueForBlock(L.getLoopPreheader());
      const SCEV *Count = SE.getMinusSCEV(exact(Bound), exact(First));
      return Found->second =
                 SE.isLoopEntryGuardedByCond(&L, Order, SE.getSCEV(First), SE.getSCEV(Bound))
                     ? Count
                     : SE.getSMaxExpr(Count, Step);
    }
  const SCEV *Last = askScalarEvolution(SE.getExitCount(&L, Latch), *L.getLoopPreheader());
  Type *Word = Type::getInt64Ty(Latch->getContext());
  return Found->second =
             Last ? SE.getAddExpr(SE.getNoopOrZeroExtend(Last, Word), SE.getOne(Word)) : nullptr;
}

Extent Extents::of(BasicBlock &BB, const SCEV *Start, const SCEV *Bytes) {
  const auto *Fixed = dyn_cast<SCEVConstant>(Bytes);
  return {&BB,
          Start,
          Bytes,
          SE.getOne(Bytes->getType()),
          SE.getZero(Bytes->getType()),
          Fixed ? Fixed->getAPInt().getZExtValue() : 0};
}

Extent Extents::of(Instruction &Access) {
  const uint64_t Bytes = Access.getDataLayout().getTypeStoreSize(getLoadStoreType(&Access));
  return of(*Access.getParent(), exact(getLoadStorePointerOperand(&Access)),
            SE.getConstant(APInt(64, Bytes)));
}

/// Adds the conditions under which a trip of \p L comes to the block of \p E.
bool Extents::addGuards(Extent &E, const Loop &L) {
  for (BasicBlock *BB = E.Block, *Fork; !DT.dominates(BB, L.getLoopLatch()); BB = Fork) {
    Fork = DT.getNode(BB)->getIDom()->getBlock();
    if (PDT.dominates(BB, Fork))
      continue;
    const auto *Branch = dyn_cast<BranchInst>(Fork->getTerminator());
    if (!Branch || !Branch->isConditional() || !BB->getSinglePredecessor())
      return false;
    const bool Holds = Branch->getSuccessor(0) == BB;
    // The guard of a triangular loop only says that its row isn't empty.
    auto *Less = dyn_cast<ICmpInst>(Branch->getCondition());
    if (Less && Holds && !L.isLoopInvariant(Less) && Less->getPredicate() == ICmpInst::ICMP_SLT &&
        Less->getOperand(0)->getType()->isIntegerTy() &&
        E.Bytes ==
            SE.getMulExpr(SE.getMinusSCEV(exact(Less->getOperand(1)), exact(Less->getOperand(0))),
                          SE.getConstant(APInt(64, E.Unit))))
      E.MayBeEmpty = true;
    else
      E.Guards.emplace_back(Branch->getCondition(), Holds);
  }
  return all_of(E.Guards, [&](const auto &Guard) { return L.isLoopInvariant(Guard.first); });
}

/// If the row of \p E only grows or shrinks at one end, the longest contains all the others.
bool Extents::takeLongestRow(Extent &E, const Loop &L, const SCEV *Last) {
  const auto *Growth = dyn_cast_or_null<SCEVConstant>(strideOf(E.Bytes, L));
  if (!Growth || E.RowLoop ||
      (!SE.isLoopInvariant(E.Start, &L) &&
       !SE.isLoopInvariant(SE.getAddExpr(E.Start, E.Bytes), &L)))
    return false;
  const SCEV *Trip = Growth->getAPInt().isNegative() ? SE.getZero(Last->getType()) : Last;
  E.Start = at(E.Start, L, Trip);
  E.Bytes = at(E.Bytes, L, Trip);
  return true;
}

std::optional<Extent> Extents::widen(Extent E) {
  const Loop *L = LI.getLoopFor(E.Block);
  const SCEV *Count = L ? tripsOf(*L) : nullptr;
  if (!Count || !addGuards(E, *L) || !SE.isLoopInvariant(E.Rows, L) ||
      !SE.isLoopInvariant(E.Pitch, L))
    return std::nullopt;
  const SCEV *Last = SE.getMinusSCEV(Count, SE.getOne(Count->getType()));
  if (!SE.isLoopInvariant(E.Bytes, L) && !takeLongestRow(E, *L, Last))
    return std::nullopt;
  const SCEV *Stride = strideOf(E.Start, *L);
  if (!Stride || (E.MayBeEmpty && !Stride->isZero()))
    return std::nullopt;
  const auto *Fixed = dyn_cast<SCEVConstant>(Stride);
  const bool Descends = Fixed && Fixed->getAPInt().isNegative();
  const SCEV *Distance = Descends ? SE.getNegativeSCEV(Stride) : Stride;
  const bool Overlaps = Fixed && Fixed->getAPInt().abs().ule(E.Unit);
  const bool Joins = Overlaps || Distance == E.Bytes;
  if (!Joins && E.RowLoop)
    return std::nullopt;

  E.Rereads = Overlaps && Distance != E.Bytes;
  E.Start = at(E.Start, *L, Joins && Descends ? Last : SE.getZero(Last->getType()));
  if (Joins) {
    E.Bytes = SE.getAddExpr(E.Bytes, SE.getMulExpr(Distance, Last));
  } else {
    E.Rows = Count;
    E.Pitch = Stride;
    E.RowLoop = L;
  }
  E.Over = L;
  E.Block = L->getLoopPreheader();
  return E;
}

Span Extents::emit(const Extent &E, IRBuilderBase &B, Expander Expand) {
  Span Result{Expand(E.Start), Expand(E.Bytes), Expand(E.Rows), Expand(E.Pitch)};
  if (E.MayBeEmpty)
    Result.Bytes = B.CreateBinaryIntrinsic(Intrinsic::smax, Result.Bytes, B.getInt64(0));
  // Behind a guard that fails, anything may be poison.
  for (const auto [Condition, Holds] : E.Guards) {
    Value *Passes = Holds ? Condition : B.CreateNot(Condition);
    Result.Start = B.CreateSelect(Passes, Result.Start, Constant::getNullValue(B.getPtrTy()));
    Result.Bytes = B.CreateSelect(Passes, Result.Bytes, B.getInt64(0));
    if (E.RowLoop) {
      Result.Rows = B.CreateSelect(Passes, Result.Rows, B.getInt64(1));
      Result.Pitch = B.CreateSelect(Passes, Result.Pitch, B.getInt64(0));
    }
  }
  return Result;
}

} // namespace adpass
