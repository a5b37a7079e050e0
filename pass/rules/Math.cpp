// A formula is arranged so that it doesn't overflow, underflow or cancel where the derivative
// itself can be represented.

#include "rules/Math.h"

#include "support/Operations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MathExtras.h"

namespace adpass {

using numbers::inv_sqrtpi;
using numbers::ln10;
using numbers::ln2;
using numbers::pi;

static Term sin(Term X) { return call("sin", X); }
static Term cos(Term X) { return call("cos", X); }
static Term exp(Term X) { return call("exp", X); }
static Term sqrt(Term X) { return call("sqrt", X); }
static Term sign(Term X) { return call("copysign", {1, X}); }
static Term hypot(Term X, Term Y) { return call("hypot", {X, Y}); }
static Term digamma(Term X) { return call("__adpass_digamma", X); }
static Term when(Term Condition, Term X) { return choose(Condition, X, 0); }
static Partials firstIf(Term Condition) { return {when(Condition, 1), choose(Condition, 0, 1)}; }

/// The derivative of X to the power N by X. At 0^0 the textbook formula is 0 * inf.
static Term powerSlope(Term X, Term N) {
  return when(N != 0 || X != 0, N * call("pow", {X, N - 1}));
}

// A name that starts with a dot is LLVM's, libdevice's or ours alone: a program may have its own.
// clang-format off
static const MathRule Rules[] = {
    // Arithmetic. libdevice spells its rounded operations with f or d in front.
    {".fadd .dadd", [](Term, Term) { return Partials{1, 1}; }},
    {".fsub .dsub", [](Term, Term) { return Partials{1, -1}; }},
    {".fneg", [](Term, Term) { return Partials{-1}; }},
    {".fpext .fptrunc .double2float .canonicalize .arithmetic.fence nextafter nexttoward",
     [](Term, Term) { return Partials{1}; }},
    {".fmul .dmul", [](Term X, Term Y, Term) { return Partials{Y, X}; }},
    {".scale", [](Term T, Term P, Term) { return Partials{P, T.absorbing()}; }},
    {".product", [](Term T, Term P, Term) { return Partials{P.absorbing(), T.absorbing()}; }},
    {"fma .fmuladd", [](Term X, Term Y, Term) { return Partials{Y, X, 1}; }},
    {".fdiv .ddiv .fdivide", [](Term, Term Y, Term R) { return Partials{1 / Y, -R / Y}; }},
    {".frcp .drcp", [](Term, Term R) { return Partials{-R * R}; }},
    // The quotient is recovered from the result, since X / Y may round to the next integer.
    {".frem fmod remainder remquo drem",
     [](Term X, Term Y, Term R) { return Partials{1, call("round", (R - X) / Y)}; }},
    {"modf", [](Term, Term) { return Partials{1}; }},
    {"frexp", [](Term X, Term R) { return Partials{choose(X != 0, R / X, 1)}; }},
    {"ldexp scalbn scalbln",
     [](Term X, Term N, Term) { return Partials{call("exp2", N.like(X))}; }},

    // Powers and roots.
    {"pow", [](Term X, Term Y, Term R) {
       return Partials{powerSlope(X, Y), when(0 < X, R * call("log", X))};
     }},
    {".powi", [](Term X, Term N, Term) { return Partials{powerSlope(X, N.like(X))}; }},
    {"sqrt .fsqrt .dsqrt", [](Term, Term R) { return Partials{0.5 / R}; }},
    {"rsqrt .frsqrt", [](Term, Term R) { return Partials{-0.5 * R * R * R}; }},
    {"cbrt", [](Term, Term R) { return Partials{1 / (3 * R * R)}; }},
    {".rcbrt", [](Term X, Term R) { return Partials{R / (-3 * X)}; }},
    {"hypot", [](Term X, Term Y, Term R) {
       return Partials{when(R != 0, X / R), when(R != 0, Y / R)};
     }},
    {".rhypot", [](Term X, Term Y, Term R) { return Partials{-X * R * R * R, -Y * R * R * R}; }},

    // Exponentials and logarithms.
    {"exp", [](Term, Term R) { return Partials{R}; }},
    {"exp2", [](Term, Term R) { return Partials{R * ln2}; }},
    {"exp10", [](Term, Term R) { return Partials{R * ln10}; }},
    {"expm1", [](Term X, Term) { return Partials{exp(X)}; }},
    {"log", [](Term X, Term) { return Partials{1 / X}; }},
    {"log2", [](Term X, Term) { return Partials{1 / ln2 / X}; }},
    {"log10", [](Term X, Term) { return Partials{1 / ln10 / X}; }},
    {"log1p", [](Term X, Term) { return Partials{1 / (1 + X)}; }},

    // Trigonometric and hyperbolic functions.
    {"sin", [](Term X, Term) { return Partials{cos(X)}; }},
    {"cos", [](Term X, Term) { return Partials{-sin(X)}; }},
    {"tan", [](Term, Term R) { return Partials{1 + R * R}; }},
    {"sinpi", [](Term X, Term) { return Partials{pi * call("cospi", X)}; }},
    {"cospi", [](Term X, Term) { return Partials{-pi * call("sinpi", X)}; }},
    {"asin", [](Term X, Term) { return Partials{1 / sqrt((1 - X) * (1 + X))}; }},
    {"acos", [](Term X, Term) { return Partials{-1 / sqrt((1 - X) * (1 + X))}; }},
    {"atan", [](Term X, Term) { return Partials{1 / (1 + X * X)}; }},
    {"atan2", [](Term Y, Term X, Term) {
       Term R = hypot(Y, X);
       return Partials{when(R != 0, X / R / R), when(R != 0, -Y / R / R)};
     }},
    {"sinh", [](Term X, Term) { return Partials{call("cosh", X)}; }},
    {"cosh", [](Term X, Term) { return Partials{call("sinh", X)}; }},
    {"tanh", [](Term X, Term) {
       Term Sech = 1 / call("cosh", X); // 1 - R * R cancels.
       return Partials{Sech * Sech};
     }},
    {"asinh", [](Term X, Term) { return Partials{1 / hypot(X, 1)}; }},
    {"acosh", [](Term X, Term) { return Partials{1 / (sqrt(X - 1) * sqrt(X + 1))}; }},
    {"atanh", [](Term X, Term) { return Partials{1 / ((1 - X) * (1 + X))}; }},

    // Special functions.
    {"erf", [](Term X, Term) { return Partials{2 * inv_sqrtpi * exp(-X * X)}; }},
    {"erfc", [](Term X, Term) { return Partials{-2 * inv_sqrtpi * exp(-X * X)}; }},
    {".erfinv", [](Term, Term R) { return Partials{0.5 / inv_sqrtpi * exp(R * R)}; }},
    {".erfcinv", [](Term, Term R) { return Partials{-0.5 / inv_sqrtpi * exp(R * R)}; }},
    {".normcdf", [](Term X, Term) {
       return Partials{inv_sqrtpi * numbers::inv_sqrt2 * exp(-0.5 * X * X)};
     }},
    {".normcdfinv", [](Term, Term R) {
       return Partials{numbers::sqrt2 / inv_sqrtpi * exp(0.5 * R * R)};
     }},
    {"tgamma", [](Term X, Term R) { return Partials{R * digamma(X)}; }},
    {"lgamma", [](Term X, Term) { return Partials{digamma(X)}; }},
    {"j0", [](Term X, Term) { return Partials{-call("j1", X)}; }},
    {"y0", [](Term X, Term) { return Partials{-call("y1", X)}; }},
    {"j1", [](Term X, Term R) { return Partials{call("j0", X) - choose(X != 0, R / X, 0.5)}; }},
    {"y1", [](Term X, Term R) { return Partials{call("y0", X) - R / X}; }},

    // Choices follow the operand that is returned: the first on a tie, and never a NaN.
    {"fmax .maxnum .maximum .maximumnum",
     [](Term X, Term Y, Term) { return firstIf(Y <= X || isNaN(Y)); }},
    {"fmin .minnum .minimum .minimumnum",
     [](Term X, Term Y, Term) { return firstIf(X <= Y || isNaN(Y)); }},
    {"fdim", [](Term X, Term Y, Term) { return Partials{when(Y < X, 1), when(Y < X, -1)}; }},
    {".saturate", [](Term X, Term R) { return Partials{choose(X != R, 0, 1)}; }},
    {"fabs", [](Term X, Term) { return Partials{sign(X)}; }},
    {"copysign", [](Term X, Term Y, Term) { return Partials{sign(X) * sign(Y)}; }},

    // Steps and tests.
    {"floor ceil trunc round roundeven rint nearbyint lround llround lrint llrint logb ilogb isnan "
     "isinf finite signbit __fpclassify .fcmp .fptosi .fptoui .fptosi.sat .fptoui.sat .is.fpclass "
     ".isnand .isinfd .isfinited .signbitd .float2int .float2uint .float2ll .float2ull "
     ".double2int .double2uint .double2ll .double2ull"},
};
// clang-format on

Partials MathRule::apply(IRBuilderBase &B, Instruction &I, Value *Result) const {
  if (OfOne)
    return OfOne({B, I.getOperand(0)}, {B, Result});
  if (OfTwo)
    return OfTwo({B, I.getOperand(0)}, {B, I.getOperand(1)}, {B, Result});
  return {};
}

StringRef mathName(const Function &F) {
  if (F.isIntrinsic())
    return F.getIntrinsicID() ? Intrinsic::getBaseName(F.getIntrinsicID()).drop_front(5) : "";
  if (!operationName(F).empty())
    return operationName(F);
  StringRef Name = F.getName();
  if (!Name.consume_front("__nv_"))
    return F.isDeclarationForLinker() ? Name : "";
  Name.consume_front("fast_");
  for (StringRef Suffix : {"_rn", "_rz", "_ru", "_rd", "_ieee"})
    Name.consume_back(Suffix);
  return Name;
}

const MathRule *findMathRule(const Instruction &I) {
  static const StringMap<const MathRule *> ByName = [] {
    StringMap<const MathRule *> Map;
    for (const MathRule &Rule : Rules)
      for (StringRef Name : split(Rule.Names, ' '))
        Map[Name] = &Rule;
    return Map;
  }();
  if (!I.getNumOperands() || !I.getOperand(0)->getType()->isFloatingPointTy())
    return nullptr;
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return ByName.lookup(std::string(".") + I.getOpcodeName());
  const Function *F = calleeOf(*Call);
  if (!F)
    return nullptr;
  auto Find = [&](StringRef Name) {
    const MathRule *Rule = ByName.lookup(Name);
    const bool Reserved =
        F->isIntrinsic() || F->getName().starts_with("__nv_") || !operationName(*F).empty();
    return Rule || !Reserved ? Rule : ByName.lookup(("." + Name).str());
  };
  const StringRef Name = mathName(*F);
  const MathRule *Rule = Find(Name);
  if (!Rule && (Name.ends_with("f") || Name.ends_with("l")))
    Rule = Find(Name.drop_back());
  if (!Rule || Rule->isStep())
    return Rule;
  const bool Fits = Call->arg_size() > (Rule->OfTwo ? 1 : 0) &&
                    (F->isIntrinsic() || Call->getType()->isFloatingPointTy());
  return Fits ? Rule : nullptr;
}

} // namespace adpass
