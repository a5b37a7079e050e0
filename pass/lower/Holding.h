// Keeping a sum in a register instead of adding to memory each time.
//
// A held sum is a cache of one entry: an address, and what is owed to it. Adding to another address
// evicts it. So it is right for any sequence of addresses, and analysis need only say where it
// pays.
#pragma once

#include "support/IR.h"
#include "llvm/ADT/MapVector.h"

namespace adpass {

/// An addition to a shared shadow.
struct Addition {
  Instruction *At;
  Value *Address, *Amount;
};

/// Calls the runtime's \p Name for floats or doubles, as \p Ty says.
CallInst *callTyped(IRBuilderBase &B, StringRef Name, Type *Ty, ArrayRef<Value *> Args,
                    bool Returns = false);

/// Whether \p I is an atomic operation \p Op on a shared shadow.
bool isSharedAccess(const Instruction &I, AtomicRMWInst::BinOp Op);

/// Marks the loads and stores of \p F, a derivative, as leaving its own shared shadows alone.
void markAsDerivative(Function &F, MDNode *Identity);

/// Makes the derivatives within \p F differ from any copies of them that were made before.
void renewIdentities(Function &F);

class Holder {
public:
  struct Sum {
    Value *Slot;
    Type *Ty;
    bool Uniform;
  };

  explicit Holder(Function &F) : F(F) {}

  /// Whether nothing between \p At and the end of the function can notice that it was put off.
  bool canHold(const Instruction &At);
  /// Replaces an addition with one to a held sum.
  void hold(const Addition &A, bool Uniform);
  /// Makes the function's own reads of shadows see what is held.
  void serveTakes();

  ArrayRef<std::pair<Value *, Sum>> sums() const { return Sums.getArrayRef(); }
  /// Loads the address, which is null if there was no addition, and the amount of \p S.
  static std::pair<Value *, Value *> read(IRBuilderBase &B, const Sum &S);

private:
  /// The blocks from whose start an instruction that could notice can be reached.
  const BlockSet &watched(const MDNode *Identity);

  Function &F;
  MapVector<Value *, Sum> Sums;
  DenseMap<const MDNode *, BlockSet> Watched;
};

} // namespace adpass
