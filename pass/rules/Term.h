// Arithmetic that emits IR, so that a rule can be written as a formula.
#pragma once

#include "support/IR.h"

namespace adpass {

/// A primal value, or a number that takes the type of whatever it is combined with. Values of
/// different types combine as in C: an integer becomes floating, and a float widens.
class Term {
public:
  Term(long double Number) : Number(Number) {}
  /// What is computed from a \p Fast term uses the device's approximate instructions.
  Term(IRBuilderBase &B, Value *V, bool Fast = false) : B(&B), V(V), Fast(Fast) {}

  /// The value in whatever type it has, or null for a number.
  Value *value() const { return V; }
  /// The value, converted to \p Ty.
  Value *as(Type *Ty) const;

  /// The term, converted to the type of \p Other.
  Term like(Term Other) const { return Other.with(as(Other.V->getType())); }

  /// The bits in the significand of a floating value.
  int digits() const { return APFloat::semanticsPrecision(V->getType()->getFltSemantics()); }
  bool onDevice() const { return isDevice(*B->GetInsertBlock()->getModule()); }
  bool isFast() const { return Fast; }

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
  friend Term operator&&(Term X, Term Y);
  friend Term isNaN(Term X);
  friend Term choose(Term Condition, Term X, Term Y);
  /// X * Y, but zero where either is zero, and likewise in its derivatives.
  friend Term product(Term X, Term Y);
  /// Calls a maths function by its name for double, in the precision of its floating arguments.
  /// Integer values stay integers.
  friend Term call(StringRef Name, ArrayRef<Term> Args);
  /// An `int`, for an argument of call().
  friend Term integer(int Number, Term Beside);

private:
  Term with(Value *New) const { return {*B, New, Fast}; }
  /// The term whose builder and type a combination of \p Terms takes.
  static Term leader(ArrayRef<Term> Terms);
  static Term binary(Instruction::BinaryOps Floating, Instruction::BinaryOps Integral, Term X,
                     Term Y);
  static Term compare(CmpInst::Predicate Floating, CmpInst::Predicate Integral, Term X, Term Y);

  IRBuilderBase *B = nullptr;
  Value *V = nullptr;
  long double Number = 0;
  bool Fast = false;
  bool Absorbs = false;
};

Term call(StringRef Name, ArrayRef<Term> Args);

} // namespace adpass
