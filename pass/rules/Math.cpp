// A formula is arranged so that it doesn't overflow, underflow or cancel where the derivative
// itself can be represented. A second derivative is that formula differentiated by this same table,
// so the same must hold of the formula's derivative. docs/maths.md lists the exceptions.
//
// A formula may call only what is sure to be in the library if its own function is.

#include "rules/Math.h"

#include "rules/MathNames.h"
#include "support/Operations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/PatternMatch.h"

#include <cmath>

namespace adpass {

static constexpr long double Pi = 3.14159265358979323846264338L;
static constexpr long double SqrtPi = 1.77245385090551602729816748L;
static constexpr long double Sqrt2Pi = 2.50662827463100050241576528L;
static constexpr long double Ln2 = 0.69314718055994530941723212L;
static constexpr long double Ln10 = 2.30258509299404568401799145L;

static Term sin(Term X) { return call("sin", X); }
static Term cos(Term X) { return call("cos", X); }
static Term exp(Term X) { return call("exp", X); }
static Term exp2(Term X) { return call("exp2", X); }
static Term sqrt(Term X) { return call("sqrt", X); }
static Term abs(Term X) { return call("fabs", X); }
static Term sign(Term X) { return call("copysign", {1, X}); }
static Term rsqrt(Term X) { return X.onDevice() ? call("rsqrt", X) : 1 / sqrt(X); }
static Term polygamma(Term N, Term X) { return call("__adpass_polygamma", {N, X}); }
static Term digamma(Term X) { return polygamma(integer(0, X), X); }
static Term erfcxDerivative(Term N, Term X) { return call("__adpass_erfcx_derivative", {N, X}); }
static Term when(Term Condition, Term X) { return choose(Condition, X, 0); }
static Partials firstIf(Term Condition) { return {when(Condition, 1), choose(Condition, 0, 1)}; }

/// Whether 1 is lost beside X².
static Term isHuge(Term X) { return std::ldexp(1, X.digits()) < X * X; }

/// 1 - X². The difference cancels near 1, and the derivative of its factors near 0.
static Term oneMinusSquare(Term X) {
  if (X.onDevice())
    return call("fma", {-X, X, 1});
  return choose(X * X < 0.25, 1 - X * X, (1 - X) * (1 + X));
}

/// The slope of X to the power N. At 0^0 the textbook formula is 0 * inf, and so is `__powf`.
static Term powerSlope(Term X, Term N) {
  const Term Power = call("pow", {X, N - 1});
  return when(N != 0 || X != 0,
              product(N, X.isFast() ? choose(N != 1 || X != 0, Power, 1) : Power));
}

/// The same for the function \p Name, whose exponent is an integer.
static Term powerSlope(StringRef Name, Term X, Term N) {
  return when(N != 0, N * call(Name, {X, N - 1}));
}

/// 1 / (1 + X²), with one division. Its derivative would pass through 1 / X⁴, which underflows.
static Term atanSlope(Term X) {
  const Term Huge = isHuge(X), Inverse = 1 / choose(Huge, X, 1 + X * X);
  return choose(Huge, Inverse * Inverse, Inverse);
}

/// (X, -Y) / (X² + Y²), through the norm so that the squares can't overflow.
static Partials angleSlopes(Term Y, Term X, long double Unit) {
  const Term Inverse = X.onDevice() ? call("rhypot", {Y, X}) : 1 / call("hypot", {Y, X});
  const Term Defined = X != 0 || Y != 0, Scaled = Unit == 1 ? Inverse : Unit * Inverse;
  return {when(Defined, X * Inverse * Scaled), when(Defined, -Y * Inverse * Scaled)};
}

/// 1 - R² cancels as R nears 1, but 1 - |R| is exp(-2|X|) (1 + |R|).
static Term tanhSlope(Term X, Term R) {
  const Term Sum = 1 + abs(R);
  return choose(R * R < 0.25, 1 - R * R, exp(-2 * abs(X)) * Sum * Sum);
}

static Partials normSlopes(Partials Sides, Term R) {
  for (Term &X : Sides)
    X = when(R != 0, X / R);
  return Sides;
}

static Partials inverseNormSlopes(Partials Sides, Term R) {
  for (Term &X : Sides)
    X = -X * R * R * R;
  return Sides;
}

/// R / X, where R is J1(X) for a \p Sign of -1 and I1(X) for 1. Near zero the quotient's derivative
/// cancels, so the power series takes over.
static Term besselRatio(Term X, Term R, int Sign) {
  const Term Square = X * X;
  Term Series = 0.5;
  for (int K = X.digits() / 8 + 1; K > 0; --K)
    Series = 0.5 + Sign / (4.0L * K * (K + 1)) * Square * Series;
  return choose(Square < 0.25, Series, R / X);
}

/// The Bessel function \p Name of order N - 1. libdevice takes no negative order.
static Term besselBelow(StringRef Name, Term N, Term X) {
  return call(Name, {choose(N != 0, N - 1, 1), X}) * choose(N != 0, 1, -1);
}

/// The power of two that takes X to a number in [2^E, 2^(E+1)).
static Term normaliser(Term X, int E) { return choose(X != 0, exp2(E - call("logb", X)), 1); }

// A name that starts with a dot is LLVM's, libdevice's or ours alone: a program may have its own.
// clang-format off
static const MathRule Rules[] = {
    // Arithmetic. C's narrowing forms and libdevice's rounded ones have f or d in front.
    {"fadd dadd .add", [](Term, Term, Term) { return Partials{1, 1}; }},
    {"fsub dsub", [](Term, Term, Term) { return Partials{1, -1}; }},
    {".fneg", [](Term, Term) { return Partials{-1}; }},
    {"fmul dmul .mul", [](Term X, Term Y, Term) { return Partials{Y, X}; }},
    {".scale", [](Term T, Term P, Term) { return Partials{P, T.absorbing()}; }},
    {".product", [](Term T, Term P, Term) { return Partials{P.absorbing(), T.absorbing()}; }},
    {"fma ffma dfma .fmuladd", [](Term X, Term Y, Term, Term) { return Partials{Y, X, 1}; }},
    {"fdiv ddiv .div .fdivide", [](Term, Term Y, Term R) { return Partials{1 / Y, -R / Y}; }},
    {".rcp .frcp .drcp", [](Term, Term R) { return Partials{-R * R}; }},
    // The quotient is recovered from the result, since X / Y may round to the next integer.
    {"fmod remainder remquo& drem .frem",
     [](Term X, Term Y, Term R) { return Partials{1, call("round", (R - X) / Y)}; }},

    // Conversions, neighbours and the parts of a number.
    {"nextup nextdown modf& .fpext .fptrunc .double2float .d2f .canonicalize .arithmetic.fence",
     [](Term, Term) { return Partials{1}; }},
    {"nextafter nexttoward", [](Term, Term, Term) { return Partials{1}; }},
    {"frexp&", [](Term X, Term) { return Partials{normaliser(X, -1)}; }},
    {"significand", [](Term X, Term) { return Partials{normaliser(X, 0)}; }},
    {"ldexp scalbn scalbln", [](Term X, Term N, Term) { return Partials{exp2(N.like(X))}; }},
    {"scalb", [](Term, Term N, Term) { return Partials{exp2(call("trunc", N))}; }},

    // Powers and roots.
    {"pow powr", [](Term X, Term Y, Term R) {
       return Partials{powerSlope(X, Y), when(0 < X, R * call("log", X))};
     }},
    {".powi", [](Term X, Term N, Term) { return Partials{powerSlope("powi", X, N)}; }},
    {"pown", [](Term X, Term N, Term) { return Partials{powerSlope("pown", X, N)}; }},
    {"compoundn", [](Term X, Term N, Term) { return Partials{powerSlope("compoundn", X, N)}; }},
    {"rootn", [](Term X, Term N, Term R) {
       return Partials{choose(X != 0 || N < 0, R / N / X, choose(N != 1, HUGE_VAL, 1))};
     }},
    {"sqrt fsqrt dsqrt", [](Term, Term R) { return Partials{0.5 / R}; }},
    {"rsqrt .frsqrt", [](Term, Term R) { return Partials{-0.5 * R * R * R}; }},
    {"cbrt", [](Term, Term R) { return Partials{1 / (3 * R * R)}; }},
    {".rcbrt", [](Term, Term R) { return Partials{-1 / 3.0L * R * R * R * R}; }},
    {"hypot", [](Term X, Term Y, Term R) { return normSlopes({X, Y}, R); }},
    {".norm3d", [](Term X, Term Y, Term Z, Term R) { return normSlopes({X, Y, Z}, R); }},
    {".norm4d", [](Term X, Term Y, Term Z, Term W, Term R) { return normSlopes({X, Y, Z, W}, R); }},
    {".rhypot", [](Term X, Term Y, Term R) { return inverseNormSlopes({X, Y}, R); }},
    {".rnorm3d", [](Term X, Term Y, Term Z, Term R) { return inverseNormSlopes({X, Y, Z}, R); }},
    {".rnorm4d",
     [](Term X, Term Y, Term Z, Term W, Term R) { return inverseNormSlopes({X, Y, Z, W}, R); }},

    // Exponentials and logarithms.
    {"exp", [](Term, Term R) { return Partials{R}; }},
    {"exp2 .ex2", [](Term, Term R) { return Partials{Ln2 * R}; }},
    {"exp10 pow10", [](Term, Term R) { return Partials{Ln10 * R}; }},
    {"expm1", [](Term X, Term) { return Partials{exp(X)}; }},
    {"exp2m1", [](Term X, Term) { return Partials{Ln2 * exp2(X)}; }},
    {"exp10m1", [](Term X, Term) { return Partials{Ln10 * call("exp10", X)}; }},
    {"log", [](Term X, Term) { return Partials{1 / X}; }},
    {"log2 .lg2", [](Term X, Term) { return Partials{1 / Ln2 / X}; }},
    {"log10", [](Term X, Term) { return Partials{1 / Ln10 / X}; }},
    {"log1p logp1", [](Term X, Term) { return Partials{1 / (1 + X)}; }},
    {"log2p1", [](Term X, Term) { return Partials{1 / Ln2 / (1 + X)}; }},
    {"log10p1", [](Term X, Term) { return Partials{1 / Ln10 / (1 + X)}; }},

    // Trigonometric functions, in radians and in half turns.
    {"sin", [](Term X, Term) { return Partials{cos(X)}; }},
    {"cos", [](Term X, Term) { return Partials{-sin(X)}; }},
    {"tan", [](Term, Term R) { return Partials{1 + R * R}; }},
    {"asin", [](Term X, Term) { return Partials{rsqrt(oneMinusSquare(X))}; }},
    {"acos", [](Term X, Term) { return Partials{-rsqrt(oneMinusSquare(X))}; }},
    {"atan", [](Term X, Term) { return Partials{atanSlope(X)}; }},
    {"atan2", [](Term Y, Term X, Term) { return angleSlopes(Y, X, 1); }},
    {"sinpi", [](Term X, Term) { return Partials{Pi * call("cospi", X)}; }},
    {"cospi", [](Term X, Term) { return Partials{-Pi * call("sinpi", X)}; }},
    {"tanpi", [](Term, Term R) { return Partials{Pi * (1 + R * R)}; }},
    {"asinpi", [](Term X, Term) { return Partials{1 / Pi * rsqrt(oneMinusSquare(X))}; }},
    {"acospi", [](Term X, Term) { return Partials{-1 / Pi * rsqrt(oneMinusSquare(X))}; }},
    {"atanpi", [](Term X, Term) { return Partials{1 / Pi * atanSlope(X)}; }},
    {"atan2pi", [](Term Y, Term X, Term) { return angleSlopes(Y, X, 1 / Pi); }},

    // Hyperbolic functions.
    {"sinh", [](Term X, Term) { return Partials{call("cosh", X)}; }},
    {"cosh", [](Term X, Term) { return Partials{call("sinh", X)}; }},
    {"tanh", [](Term X, Term R) { return Partials{tanhSlope(X, R)}; }},
    {"asinh", [](Term X, Term) { return Partials{1 / choose(isHuge(X), abs(X), sqrt(1 + X * X))}; }},
    {"acosh",
     [](Term X, Term) { return Partials{1 / choose(isHuge(X), X, sqrt((X - 1) * (X + 1)))}; }},
    {"atanh", [](Term X, Term) { return Partials{1 / oneMinusSquare(X)}; }},

    // The error function and the gamma function. The runtime has two families that no library does.
    {"erf", [](Term X, Term) { return Partials{2 / SqrtPi * exp(-X * X)}; }},
    {"erfc", [](Term X, Term) { return Partials{-2 / SqrtPi * exp(-X * X)}; }},
    {".erfinv", [](Term, Term R) { return Partials{SqrtPi / 2 * exp(R * R)}; }},
    {".erfcinv", [](Term, Term R) { return Partials{-SqrtPi / 2 * exp(R * R)}; }},
    {".normcdf", [](Term X, Term) { return Partials{1 / Sqrt2Pi * exp(-0.5 * X * X)}; }},
    {".normcdfinv", [](Term, Term R) { return Partials{Sqrt2Pi * exp(0.5 * R * R)}; }},
    {".erfcx", [](Term X, Term) { return Partials{erfcxDerivative(integer(1, X), X)}; }},
    {".erfcx_derivative", [](Term N, Term X, Term) { return Partials{0, erfcxDerivative(N + 1, X)}; }},
    {"tgamma", [](Term X, Term R) { return Partials{R * digamma(X)}; }},
    {"lgamma lgamma_r&", [](Term X, Term) { return Partials{digamma(X)}; }},
    {".polygamma", [](Term N, Term X, Term) { return Partials{0, polygamma(N + 1, X)}; }},

    // Bessel functions.
    {"j0", [](Term X, Term) { return Partials{-call("j1", X)}; }},
    {"j1", [](Term X, Term R) { return Partials{call("j0", X) - besselRatio(X, R, -1)}; }},
    {"jn", [](Term N, Term X, Term) {
       return Partials{0, 0.5 * (besselBelow("jn", N, X) - call("jn", {N + 1, X}))};
     }},
    {"y0", [](Term X, Term) { return Partials{-call("y1", X)}; }},
    {"y1", [](Term X, Term R) { return Partials{call("y0", X) - R / X}; }},
    {"yn", [](Term N, Term X, Term R) { return Partials{0, besselBelow("yn", N, X) - N * (R / X)}; }},
    {".cyl_bessel_i0", [](Term X, Term) { return Partials{call("cyl_bessel_i1", X)}; }},
    {".cyl_bessel_i1",
     [](Term X, Term R) { return Partials{call("cyl_bessel_i0", X) - besselRatio(X, R, 1)}; }},

    // Choices follow the operand that is returned: the first on a tie, and never a NaN.
    {"fmax fmaximum fmaximum_num .maxnum .maximum .maximumnum",
     [](Term X, Term Y, Term) { return firstIf(Y <= X || isNaN(Y)); }},
    {"fmin fminimum fminimum_num .minnum .minimum .minimumnum",
     [](Term X, Term Y, Term) { return firstIf(X <= Y || isNaN(Y)); }},
    {"fmaxmag fmaximum_mag fmaximum_mag_num fminmag fminimum_mag fminimum_mag_num",
     [](Term X, Term Y, Term R) { return firstIf((X <= R && R <= X) || isNaN(Y)); }},
    {"fdim", [](Term X, Term Y, Term) { return Partials{when(Y < X, 1), when(Y < X, -1)}; }},
    {".saturate", [](Term X, Term) { return Partials{when(0 <= X && X <= 1, 1)}; }},
    {"fabs", [](Term X, Term) { return Partials{sign(X)}; }},
    {"copysign", [](Term X, Term Y, Term) { return Partials{sign(X) * sign(Y)}; }},
    {".follow .given .tangent", [](Term, Term, Term) { return Partials{0, 1}; }},
    {".ruled", [](Term, Term, Term) { return Partials{1, 1}; }},

    // Steps and tests.
    {".constant"},
    {"floor ceil trunc round roundeven rint nearbyint lround llround lrint llrint fromfp fromfpx "
     "ufromfp ufromfpx logb ilogb llogb"},
    {"isnan isinf finite __isnan __isinf __finite __signbit __fpclassify __issignaling __iseqsig "
     "__iscanonical .signbit .isnand .isinfd .isfinited .signbitd .is.fpclass .fcmp"},
    {".fptosi .fptoui .fptosi.sat .fptoui.sat .float2int .float2uint .float2ll .float2ull "
     ".double2int .double2uint .double2ll .double2ull .f2i .f2ui .f2ll .f2ull .d2i .d2ui .d2ll "
     ".d2ull"},
};
// clang-format on

bool MathRule::fits(const CallBase &Call) const {
  if (isStep())
    return true;
  const unsigned Numbers =
      Call.arg_size() - Call.getArgOperand(Call.arg_size() - 1)->getType()->isPointerTy();
  auto IsNumber = [](const Value *V) {
    return V->getType()->isFloatingPointTy() || V->getType()->isIntegerTy();
  };
  // An operation may have more operands, which only its value depends on.
  const bool IsOperation = !operationName(*Call.getCalledOperand()).empty();
  return (IsOperation ? Numbers >= Operands : Numbers == Operands) &&
         all_of(make_range(Call.arg_begin(), Call.arg_begin() + Numbers), IsNumber) &&
         (Call.getIntrinsicID() || Call.getType()->isFloatingPointTy());
}

Partials MathRule::apply(IRBuilderBase &B, Instruction &I, Value *Result) const {
  const auto *Call = dyn_cast<CallBase>(&I);
  const bool Fast = Call && mathName(*Call).Fast;
  SmallVector<Term, 5> Terms;
  for (unsigned N = 0; N < Operands; ++N)
    Terms.emplace_back(B, I.getOperand(N), Fast);
  Terms.emplace_back(B, Result, Fast);
  return Evaluate(Terms);
}

static const MathRule *lookUp(StringRef Name, bool Reserved) {
  static const StringMap<std::pair<const MathRule *, bool>> ByName = [] {
    StringMap<std::pair<const MathRule *, bool>> Map;
    for (const MathRule &Rule : Rules)
      for (StringRef Name : split(Rule.Names, ' '))
        Map[Name.ltrim('.')] = {&Rule, Name.starts_with(".")};
    return Map;
  }();
  const auto [Rule, OnlyReserved] = ByName.lookup(Name);
  return Reserved || !OnlyReserved ? Rule : nullptr;
}

/// Whether \p I is `(x + C) - C`, for a C so large that the sum has no fraction.
static bool roundsToInteger(const Instruction &I) {
  using namespace PatternMatch;
  const APFloat *Added, *Taken;
  const auto Sum = m_c_FAdd(m_Value(), m_APFloat(Added));
  const auto Kept = m_CombineOr(Sum, m_Intrinsic<Intrinsic::arithmetic_fence>(Sum));
  const bool Subtracts = I.getOpcode() == Instruction::FSub;
  return (Subtracts || I.getOpcode() == Instruction::FAdd) && match(I.getOperand(0), Kept) &&
         match(I.getOperand(1), m_APFloat(Taken)) && *Added == (Subtracts ? *Taken : -*Taken) &&
         ilogb(*Added) + 1 == I.getType()->getFPMantissaWidth();
}

const MathRule *findMathRule(const Instruction &I) {
  if (roundsToInteger(I))
    return lookUp("rint", /*Reserved=*/true);
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return I.getNumOperands() && I.getOperand(0)->getType()->isFloatingPointTy()
               ? lookUp(I.getOpcodeName(), /*Reserved=*/true)
               : nullptr;
  const MathName Name = mathName(*Call);
  for (StringRef Reading : Name.Readings)
    if (const MathRule *Rule = lookUp(Reading, Name.Reserved); Rule && Rule->fits(*Call))
      return Rule;
  return nullptr;
}

} // namespace adpass
