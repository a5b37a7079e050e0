// The instructions that only rearrange bytes.
#pragma once

#include "support/IR.h"

namespace adpass {

/// Bytes of an operand that appear unchanged in the result.
struct Move {
  Value *From;
  uint64_t FromOffset, ToOffset, Size;
};

/// How \p I puts its result together from its operands, or nothing if it computes.
std::optional<SmallVector<Move, 2>> movesOf(Instruction &I);

} // namespace adpass
