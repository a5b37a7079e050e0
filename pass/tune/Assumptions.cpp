// Two things that the vectoriser needs to be told about a loop's addresses.

#include "support/Operations.h"
#include "tune/Tune.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/MDBuilder.h"

namespace adpass {

/// A pointer that the caller keeps in memory may be its own shadow, so each access chooses between
/// the shadow and a scratch variable. A loop gets a version for when none is.
bool assumeShadows(Tuner &T) {
  MapVector<Loop *, SmallSetVector<Value *, 4>> Tests;
  for (Loop *L : T.simpleLoops()) {
    SmallSetVector<Value *, 4> Own;
    for (Instruction &I : *L->getHeader())
      if (isa<SelectInst>(I) && isScratch(*I.getOperand(1)))
        Own.insert(I.getOperand(0));
    bool Moved = false;
    auto HoldFor = [&](const Loop *Whole) {
      return all_of(Own, [&](Value *Test) { return Whole->makeLoopInvariant(Test, Moved); });
    };
    if (Own.empty() || !HoldFor(L))
      continue;
    // A nest of two stays one, so that it can be interchanged.
    Loop *Outer = L->getParentLoop();
    const bool IsNest = Outer && Outer->getSubLoops().size() == 1 && T.tripsOf(*Outer) &&
                        Outer->getNumBlocks() <= 6 && HoldFor(Outer);
    Tests[IsNest ? Outer : L] = Own;
  }
  for (auto &[L, Own] : Tests) {
    IRBuilder<> B(L->getLoopPreheader()->getTerminator());
    versionLoop(*L, B.CreateNot(B.CreateFreeze(B.CreateOr(Own.getArrayRef()))));
    for (Value *Test : Own)
      Test->replaceUsesWithIf(
          B.getFalse(), [&, L = L](Use &U) { return L->contains(cast<Instruction>(U.getUser())); });
  }
  return !Tests.empty();
}

/// The array that \p Access is in, or null for all that the loop never writes.
static const SCEV *arrayOf(Tuner &T, Instruction &Access) {
  return isRepeatable(Access) ? nullptr
                              : T.SE.getPointerBase(T.exact(getLoadStorePointerOperand(&Access)));
}

/// Says that the accesses of \p L overlap only if they have the same key.
static void declareApart(const Loop &L, function_ref<const void *(Instruction &)> KeyOf) {
  MDBuilder Metadata(L.getHeader()->getContext());
  MDNode *Domain = Metadata.createAnonymousAliasScopeDomain();
  auto Accesses = make_filter_range(*L.getHeader(), IsaPred<LoadInst, StoreInst>);
  MapVector<const void *, MDNode *> Scopes;
  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  for (Instruction &I : Accesses)
    if (MDNode *&Scope = Scopes[KeyOf(I)]; !Scope)
      B.CreateNoAliasScopeDeclaration(
          Scope = MDNode::get(B.getContext(), Metadata.createAnonymousAliasScope(Domain)));
  for (Instruction &I : Accesses)
    for (auto [Key, Scope] : Scopes) {
      const unsigned Kind = Key == KeyOf(I) ? LLVMContext::MD_alias_scope : LLVMContext::MD_noalias;
      I.setMetadata(Kind, MDNode::concatenate(I.getMetadata(Kind), Scope));
    }
}

/// The check that the different arrays of \p L don't overlap, or null.
static Value *checkArrays(Tuner &T, const Loop &L) {
  Accesses All;
  if (!L.getParentLoop() || !All.add(*L.getHeader()) || All.Sums.empty())
    return nullptr;
  for (const Accumulation &Sum : All.Sums)
    All.Plain.push_back(Sum.Store);
  Tuner::Checks Needed;
  for (auto [Index, A] : enumerate(All.Plain))
    for (Instruction *B : drop_begin(All.Plain, Index + 1))
      if (arrayOf(T, *A) != arrayOf(T, *B) && !T.commute(*A, *B, L, Needed))
        return nullptr;
  return Needed.empty() ? nullptr : T.passes(Needed, L);
}

/// A repeatable load sees no store. Other arrays get a check of ours, since the vectoriser moves
/// its own out of a nest, where it always fails if the outer loop goes downwards.
bool separateArrays(Tuner &T) {
  SmallVector<std::pair<Loop *, Value *>> Checked;
  DenseMap<Instruction *, const SCEV *> Arrays;
  for (Loop *L : T.simpleLoops())
    if (Value *Apart = checkArrays(T, *L)) {
      Checked.emplace_back(L, Apart);
      for (Instruction &I : make_filter_range(*L->getHeader(), IsaPred<LoadInst, StoreInst>))
        Arrays[&I] = arrayOf(T, I);
    } else if (any_of(*L->getHeader(), isRepeatable) &&
               any_of(*L->getHeader(), IsaPred<StoreInst>)) {
      declareApart(*L, [&](Instruction &I) { return isRepeatable(I) ? nullptr : L; });
    }
  for (auto [L, Apart] : Checked) {
    keepScalar(versionLoop(*L, Apart));
    declareApart(*L, [&](Instruction &I) { return Arrays.lookup(&I); });
  }
  return !Checked.empty();
}

} // namespace adpass
