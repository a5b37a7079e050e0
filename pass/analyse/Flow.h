// The ways in which bytes move without being computed on.
//
// The IR's types don't say what an integer holds: the ABI and SROA carry floats and pointers in
// them. So the analyses treat an SSA value as a little piece of memory, and see a load, a memcpy, a
// shift by whole bytes and a function argument as one and the same thing, a transfer.
#pragma once

#include "rules/Moves.h"

namespace adpass {

/// One end of a transfer: the bytes of a value, or the memory that it points to.
struct Side {
  Value *V;
  bool InMemory;
  uint64_t Offset = 0;
  uint64_t Pitch = 0; ///< Divides the distance between rows, if there are several.
};

struct Transfer {
  static constexpr uint64_t Unbounded = ~uint64_t{0};

  Instruction *At;
  Side To, From; ///< A fill has its destination on both sides.
  uint64_t Size;
  uint64_t SizeFactor = 0; ///< Divides an unbounded size.
  /// A runtime::Layout, if only its floats or only its pointers are moved.
  const Value *FloatsOf = nullptr, *PointersOf = nullptr;

  bool isCopy() const { return To.InMemory && From.InMemory; }
};

/// The transfers that \p I makes. A `ret` stands for the value that its function returns.
SmallVector<Transfer, 2> transfersOf(Instruction &I);

/// The type of the bytes that \p V stands for in a transfer.
Type *registerType(const Value &V);

} // namespace adpass
