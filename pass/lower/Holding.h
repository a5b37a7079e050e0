// Keeping a sum in a register instead of adding to memory each time.
//
// A held sum is a cache of one entry: an address, and what is owed to it. Adding to another address
// evicts it, and the thread's later reads and writes compare their address with it. So it is right
// for any sequence of addresses, and analysis need only say where it pays.
#pragma once

#include "support/IR.h"
#include "llvm/ADT/MapVector.h"

namespace adpass {

/// Calls the runtime's `shadow_` \p Name for numbers of type \p Ty.
CallInst *callTyped(IRBuilderBase &B, StringRef Name, Type *Ty, ArrayRef<Value *> Args,
                    bool Returns = false);

class Holder {
public:
  struct Sum {
    Value *Slot;
    Type *Ty;
    bool Uniform;
  };

  /// In a derivative, plain loads and stores never touch a shared shadow. Elsewhere they may.
  Holder(Function &F, bool InDerivative);

  /// Whether nothing between \p At and the end of the function can notice that it was put off.
  bool canHold(const Instruction &At) const;
  /// Replaces \p Addition, whose operands are an address and an amount, with one to a held sum.
  void hold(Instruction &Addition, bool Uniform);
  /// Makes the accesses that follow the additions see what is held.
  void serveAccesses();

  auto sums() const { return make_second_range(Sums); }
  size_t size() const { return Sums.size(); }
  /// Loads the address, which is null if there was no addition, and the amount of \p S.
  static std::pair<Value *, Value *> read(IRBuilderBase &B, const Sum &S);

private:
  bool isServed(const Instruction &I) const;
  bool mayNotice(const Instruction &I, unsigned Depth = 0) const;

  const bool InDerivative;
  MapVector<std::pair<Value *, Type *>, Sum> Sums;
  /// The blocks from whose start an instruction that could notice can be reached.
  BlockSet Watched;
  SmallVector<Instruction *> Additions;
};

} // namespace adpass
