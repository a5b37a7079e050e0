#include "storage/Tiles.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/Operator.h"

namespace adpass {

/// Collects the accesses in \p F through \p Pointer, and says whether all its uses there are such.
static bool findAccesses(const Value &Pointer, const Function &F,
                         SmallPtrSetImpl<const Instruction *> &Accesses) {
  return all_of(Pointer.users(), [&](const User *U) {
    const auto *I = dyn_cast<Instruction>(U);
    if (I && I->getFunction() != &F)
      return true;
    if (isa<GEPOperator, AddrSpaceCastOperator>(U))
      return findAccesses(*U, F, Accesses);
    Accesses.insert(I);
    return I && getLoadStorePointerOperand(I) == &Pointer && !I->isAtomic() && !I->isVolatile();
  });
}

namespace {
class Trip {
public:
  explicit Trip(const LoopPair &L)
      : L(L), InLoop(from_range, L.Blocks), DT(*L.Header->getParent()) {}

  /// Whether a thread writes to the address of \p Store on every trip, or on none.
  bool isSteady(const StoreInst &Store) const;

private:
  bool isInvariant(const Value *V, unsigned Depth = 8) const;
  bool isSteady(const BasicBlock &BB) const;

  const LoopPair &L;
  const BlockSet InLoop;
  const DominatorTree DT;
};
} // namespace

bool Trip::isInvariant(const Value *V, unsigned Depth) const {
  const auto *I = dyn_cast<Instruction>(V);
  return !I || !InLoop.contains(I->getParent()) ||
         (Depth && !isa<PHINode>(I) && !I->mayReadOrWriteMemory() &&
          all_of(I->operand_values(), [&](const Value *X) { return isInvariant(X, Depth - 1); }));
}

bool Trip::isSteady(const BasicBlock &BB) const {
  const BasicBlock *Fork = BB.getSinglePredecessor();
  return DT.dominates(&BB, L.Latch) ||
         (Fork && isInvariant(Fork->getTerminator()) && isSteady(*Fork));
}

bool Trip::isSteady(const StoreInst &Store) const {
  auto StoresThere = [&](const BasicBlock *BB) {
    return any_of(*BB, [&](const Instruction &I) {
      return isa<StoreInst>(I) && I.getOperand(1) == Store.getPointerOperand() &&
             getLoadStoreType(&I) == getLoadStoreType(&Store);
    });
  };
  // At the edge of a matrix, one side of a branch stores an element and the other a zero.
  const BasicBlock *Fork = Store.getParent()->getSinglePredecessor();
  return isInvariant(Store.getPointerOperand()) &&
         (isSteady(*Store.getParent()) ||
          (Fork && all_of(successors(Fork), StoresThere) && isSteady(*Fork)));
}

std::optional<SmallVector<Instruction *>> fillsOfTile(const GlobalVariable &G, const LoopPair &L) {
  // A replay leaves the first trip's tile behind. Only a function's own variable can't show that.
  SmallPtrSet<const Instruction *, 32> Accesses;
  if (!isBlockShared(G) || G.isDeclaration() || !G.getName().starts_with("_ZZ") ||
      !findAccesses(G, *L.Header->getParent(), Accesses))
    return std::nullopt;
  const Trip Each(L);
  SmallVector<Instruction *> Fills;
  size_t Loads = 0;
  for (BasicBlock *BB : L.Blocks)
    for (Instruction &I : *BB) {
      auto *Store = Accesses.contains(&I) ? dyn_cast<StoreInst>(&I) : nullptr;
      if (Store && (Loads || !Each.isSteady(*Store)))
        return std::nullopt;
      if (Store)
        Fills.push_back(Store);
      else
        Loads += Accesses.contains(&I);
    }
  return Fills.size() + Loads == Accesses.size() ? std::optional(Fills) : std::nullopt;
}

} // namespace adpass
