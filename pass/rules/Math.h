// The derivatives of arithmetic and of the maths libraries.
#pragma once

#include "rules/Term.h"

#include <functional>

namespace adpass {

/// The derivative by each operand in turn; those left out are zero. A partial of the form
/// `choose(C, P, 0)` passes nothing on where C is false, not even an infinity times zero.
using Partials = SmallVector<Term, 4>;

class MathRule {
public:
  /// A step function, whose derivative is zero.
  MathRule(StringRef Names) : Names(Names) {}

  /// \p Formula takes each of an operation's operands that is a number, and then its result.
  template <class Lambda> MathRule(StringRef Names, Lambda Formula) : Names(Names) {
    constexpr size_t Count = function_traits<Lambda>::num_args;
    Operands = Count - 1;
    Evaluate = [=](ArrayRef<Term> Terms) {
      return spread(Formula, Terms, std::make_index_sequence<Count>());
    };
  }

  bool isStep() const { return !Evaluate; }

  /// Whether \p Call has the operands and the result that the formula expects.
  bool fits(const CallBase &Call) const;

  /// Emits the partials of \p I, whose floating result is \p Result.
  Partials apply(IRBuilderBase &B, Instruction &I, Value *Result) const;

  StringRef Names; ///< Separated by spaces, and spelled as MathNames.h says.

private:
  template <class Lambda, size_t... I>
  static Partials spread(Lambda Formula, ArrayRef<Term> Terms, std::index_sequence<I...>) {
    return Formula(Terms[I]...);
  }

  unsigned Operands = 0;
  std::function<Partials(ArrayRef<Term>)> Evaluate;
};

/// The rule for an instruction, an intrinsic, or a call to libm or libdevice; or null.
const MathRule *findMathRule(const Instruction &I);

} // namespace adpass
