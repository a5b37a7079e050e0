// Keeping a sum in a register instead of adding to memory each time.
//
// A held sum is a cache of one entry: an address, and what is owed to it. Adding to another address
// evicts it, and the thread's later reads and writes compare their address with it. So it is right
// for any sequence of addresses, and analysis need only say where it pays.
#pragma once

#include "lower/Additions.h"
#include "llvm/ADT/MapVector.h"

namespace adpass {

class Holder {
public:
  /// Each held sum takes three or four registers.
  static constexpr unsigned MaxSums = 16;

  struct Sum {
    Value *Slot;
    Type *Ty;
    Addressing Known;
    DebugLoc Where;
  };

  enum Scope {
    ReverseSweep,    ///< Of a derivative whose plain accesses never touch a shared shadow.
    MixedDerivative, ///< Any other, whose caller may rely on each of its barriers.
    Kernel           ///< Or a function on its way to being inlined into one.
  };

  Holder(Function &F, Scope Where);

  /// Whether nothing between \p At and the end of the function can notice that it was put off.
  bool canHold(const Instruction &At) const;
  /// Replaces \p Addition with one to a held sum.
  void hold(Instruction &Addition);
  /// Makes the accesses that follow the additions see what is held.
  void serveAccesses();
  /// Adds what is held to memory, before \p Return.
  void release(Instruction &Return) const;

  auto sums() const { return make_second_range(Sums); }
  /// Whether a sum may be held past a barrier or a shuffle.
  bool passesMeetings() const { return !Idle.empty(); }
  size_t size() const { return Sums.size(); }

private:
  bool isServed(const Instruction &I) const;
  void findIdleMeetings(Function &F);
  bool mayNotice(const Instruction &I, unsigned Depth = 0) const;

  const bool InDerivative;
  MapVector<std::pair<Value *, Type *>, Sum> Sums;
  /// The blocks from whose start an instruction that could notice can be reached.
  BlockSet Watched;
  /// The meetings after which no thread reads a shadow, other than that of a shared variable.
  SmallPtrSet<const Instruction *, 4> Idle;
  SmallVector<Instruction *> Additions;
};

} // namespace adpass
