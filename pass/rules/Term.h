// Arithmetic that emits IR, so that a rule can be written as a formula.
#pragma once

#include "support/IR.h"

namespace adpass {

/// A primal value, or a number that takes the type of whatever it is combined with.
class Term {
public:
  Term(double Number) : Number(Number) {}
  Term(IRBuilderBase &B, Value *V) : B(&B), V(V) {}

  /// The value in whatever type it has, or null for a number.
  Value *value() const { return V; }
  /// The value, converted to \p Ty.
  Value *as(Type *Ty) const;

  /// The term, converted to the type of \p Other.
  Term like(Term Other) const { return {*Other.B, as(Other.V->getType())}; }

  /// The term as a partial that, where it is zero, cancels even an infinite tangent.
  Term absorbing() const {
    Term Copy = *this;
    Copy.Absorbs = true;
    return Copy;
  }
  bool absorbs() const { return Absorbs; }

  friend Term operator+(Term X, Term Y);
  friend Term operator-(Term X, Term Y);
  friend Term operator*(Term X, Term Y);
  friend Term operator/(Term X, Term Y);
  friend Term operator-(Term X);
  friend Term operator<(Term X, Term Y);
  friend Term operator<=(Term X, Term Y);
  friend Term operator!=(Term X, Term Y);
  friend Term operator||(Term X, Term Y);
  friend Term isNaN(Term X);
  friend Term choose(Term Condition, Term X, Term Y);
  /// Calls a maths function by its name for double, in the precision of its arguments.
  friend Term call(StringRef Name, ArrayRef<Term> Args);

private:
  /// The term whose builder and type a combination of \p Terms takes.
  static Term leader(ArrayRef<Term> Terms);
  static Term binary(unsigned Opcode, Term X, Term Y);
  static Term compare(CmpInst::Predicate Predicate, Term X, Term Y);

  IRBuilderBase *B = nullptr;
  Value *V = nullptr;
  double Number = 0;
  bool Absorbs = false;
};

Term call(StringRef Name, ArrayRef<Term> Args);

} // namespace adpass
