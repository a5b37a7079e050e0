// Translates inline PTX that has no branches into IR, for the plugin and for the emulator.
//
// Moves, integer arithmetic, shuffles and memory accesses mean the same to both. They differ about
// floating-point arithmetic, which each supplies as a Target. A pair is taken as two scalars.
#pragma once

#include "ptx/Syntax.h"
#include "support/Compat.h"

namespace adpass::ptx {

/// Each method works on scalars, and returns null for an instruction that it doesn't know.
class Target {
public:
  explicit Target(bool IsGpu) : IsGpu(IsGpu) {}
  virtual ~Target() = default;

  /// A floating operation on arguments of one type.
  virtual Value *compute(IRBuilderBase &B, const Opcode &Op, ArrayRef<Value *> Args) = 0;
  /// A conversion to or from a floating type.
  virtual Value *convert(IRBuilderBase &B, const Opcode &Op, Value *X, NumberType From,
                         NumberType To) = 0;
  virtual Value *compare(IRBuilderBase &B, const Opcode &Op, CmpInst::Predicate Relation, Value *X,
                         Value *Y) = 0;

  /// On a GPU memory is weakly ordered, its spaces have their own addresses, and one asm can leave
  /// a register or a carry for the next. What depends on those is not translated there.
  const bool IsGpu;
};

/// Replaces the asm \p Call, which may split its block. Or leaves it as it is, and returns the
/// first statement that can't be translated.
std::optional<std::string> translate(CallInst &Call, Target &For);

/// The whole product of two integers, in a type of twice their width.
Value *emitWideProduct(IRBuilderBase &B, Value *X, Value *Y, bool IsSigned);

/// The upper half of an integer's bits.
Value *emitHighHalf(IRBuilderBase &B, Value *Wide);

} // namespace adpass::ptx
