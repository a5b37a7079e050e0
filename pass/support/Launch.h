// The operation that a kernel launch becomes. runtime/host/Launches.cpp carries it out.
#pragma once

#include "support/IR.h"

namespace adpass {

/// A call to `__adpass_launch`, or to `__adpass_launch_record` in a forward sweep.
class Launch {
public:
  /// Only a record has the last two packs.
  enum Operand : unsigned { Variants, Slots, Facts, Pack, Tangents, Adjoints, AdjointTangents };

  static std::optional<Launch> of(const Instruction &I);

  /// Null for an operand that is absent or a null pointer.
  Value *get(Operand Index) const;
  bool isMarked() const { return get(Variants); }
  bool isRecord() const { return Call->arg_size() > Adjoints; }

  /// A runtime::Slot for each slot of the pack.
  StringRef slots() const;
  /// The slots that the kernel's own parameters take up.
  unsigned numArgumentSlots() const;
  /// What the source says that the pointer in \p Slot leads to an array of, or null.
  Type *pointee(unsigned Slot) const;
  /// The kernel's name, for a message.
  StringRef name() const;

  CallBase *Call;
};

CallInst *createLaunch(IRBuilderBase &B, const Function &Stub, GlobalVariable *Variants,
                       StringRef Slots, ArrayRef<Type *> Pointees, Value *Pack);

} // namespace adpass
