// The derivatives of arithmetic and of the maths libraries.
#pragma once

#include "rules/Term.h"

namespace adpass {

/// The derivative by each operand in turn; those left out are zero. A partial of the form
/// `choose(C, P, 0)` passes nothing on where C is false, not even an infinity times zero.
using Partials = SmallVector<Term, 3>;

/// A formula takes an operation's leading operands, then its result.
struct MathRule {
  using Unary = Partials (*)(Term, Term);
  using Binary = Partials (*)(Term, Term, Term);

  /// A step function, whose derivative is zero.
  MathRule(StringRef Names) : Names(Names) {}
  MathRule(StringRef Names, Unary Formula) : Names(Names), OfOne(Formula) {}
  MathRule(StringRef Names, Binary Formula) : Names(Names), OfTwo(Formula) {}

  bool isStep() const { return !OfOne && !OfTwo; }

  /// Emits the partials of \p I, whose floating result is \p Result.
  Partials apply(IRBuilderBase &B, Instruction &I, Value *Result) const;

  StringRef Names; ///< Separated by spaces.
  Unary OfOne = nullptr;
  Binary OfTwo = nullptr;
};

/// The rule for an instruction, an intrinsic, or a call to libm or libdevice; or null.
const MathRule *findMathRule(const Instruction &I);

/// The name of a maths function without its library's prefix or rounding mode: `fmaf` for
/// `__nv_fmaf_rn`, `sin` for `llvm.sin.f64`. Empty for a function that the program defines.
StringRef mathName(const Function &F);

} // namespace adpass
