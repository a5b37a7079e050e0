// Integer arithmetic on a float that leaves its fraction whole: it sets the sign or the exponent,
// or keeps or drops the number by a mask. The derivative is then zero or a signed power of two.
#pragma once

#include "support/IR.h"

namespace adpass {

/// Whether the result of \p I depends only on the signs and exponents of any floats that it is
/// given, which makes it a step function.
bool dropsFractions(const Instruction &I);

/// The operands of \p I whose fractions appear whole in its result, or not at all. \p Lane is a
/// float within the result; by default, floats of either size may fill it.
SmallVector<Use *, 2> maskedOperands(Instruction &I, std::optional<Leaf> Lane = std::nullopt);

/// Emits a test of whether the fraction of that operand does appear.
Value *passesMask(IRBuilderBase &B, const Use &Operand, Leaf Lane);

/// Emits the slope of \p To by \p From, two values whose floats at \p Lane have the same fraction.
Value *maskSlope(IRBuilderBase &B, Value *From, Value *To, Leaf Lane);

} // namespace adpass
