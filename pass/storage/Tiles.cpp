#include "storage/Tiles.h"

#include "support/Operations.h"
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
      : L(L), InLoop(setOf<BlockSet>(L.Blocks)), DT(*L.Header->getParent()) {}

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
  SmallPtrSet<const Instruction *, 32> Accesses;
  if (!isBlockShared(G) || G.isDeclaration() || !findAccesses(G, *L.Header->getParent(), Accesses))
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

void restoreTiles(ArrayRef<Instruction *> Fills, const LoopPair &L) {
  // A slow thread may still be reading the last trip's tile.
  IRBuilder<> B(L.Enter->getTerminator());
  createJointBarrier(B, B.getInt32(0));

  BasicBlock *Done = *find_if(successors(L.Tail), [&](BasicBlock *BB) { return BB != L.Back; });
  IRBuilder<> End(Done->getTerminator());
  DenseMap<std::pair<Value *, Type *>, std::array<AllocaInst *, 2>> Latest;
  for (Instruction *Fill : Fills) {
    Value *Stored = Fill->getOperand(0), *Address = Fill->getOperand(1);
    auto &[Where, What] = Latest[{Address, Stored->getType()}];
    if (!Where) {
      // A thread that never made the store repeats it into a variable that nothing reads.
      AllocaInst *Nowhere = createLocal(B, Stored->getType());
      Where = createLocal(B, B.getPtrTy());
      What = createLocal(B, Stored->getType());
      new StoreInst(Nowhere, Where, L.Preheader->getTerminator()->getIterator());
      End.CreateAlignedStore(End.CreateLoad(Stored->getType(), What),
                             End.CreateLoad(B.getPtrTy(), Where),
                             std::min(Nowhere->getAlign(), getLoadStoreAlignment(Fill)));
    }
    B.SetInsertPoint(Fill);
    B.CreateStore(B.CreateAddrSpaceCast(Address, B.getPtrTy()), Where);
    B.CreateStore(Stored, What);
  }
}

} // namespace adpass
