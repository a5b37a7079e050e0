// A small language of straight-line maths, its interpreter for the device, and its derivatives by
// hand for the host.
#pragma once
#include <cmath>

// clang-format off
enum Op {
  Add, Sub, Mul, Div, Rem, Pow, Atan2, Hypot, Max, Min, Neg, Recip, Sqrt, Cbrt, Powi,
  Exp, Exp2, Expm1, Log, Log2, Log10, Log1p, Sin, Cos, Tan, Asin, Acos, Atan,
  Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Abs, Sign, Floor, Ceil, Round, Trunc, Fract,
  Constant
};
// clang-format on

constexpr int operations = Constant, inputs = 4, longest = 240;
static_assert(operations == 41);

// The inputs are the first values, and each instruction makes the next one from values a and b.
// Powi's b is its exponent, and a Constant is a / 4.
struct Program {
  int length;
  struct {
    Op op;
    int a, b;
  } code[longest];

  int add(Op op, int a, int b = 0) {
    code[length] = {op, a, b};
    return inputs + length++;
  }
};

template <class T> __device__ T apply(Op op, T a, T b, int n) {
  // clang-format off
  switch (op) {
  case Add: return a + b;
  case Sub: return a - b;
  case Mul: return a * b;
  case Div: return a / b;
  case Rem: return fmod(a, b);
  case Pow: return pow(a, b);
  case Atan2: return atan2(a, b);
  case Hypot: return hypot(a, b);
  case Max: return fmax(a, b);
  case Min: return fmin(a, b);
  case Neg: return -a;
  case Recip: return 1 / a;
  case Sqrt: return sqrt(a);
  case Cbrt: return cbrt(a);
  case Powi: return pow(a, n);
  case Exp: return exp(a);
  case Exp2: return exp2(a);
  case Expm1: return expm1(a);
  case Log: return log(a);
  case Log2: return log2(a);
  case Log10: return log10(a);
  case Log1p: return log1p(a);
  case Sin: return sin(a);
  case Cos: return cos(a);
  case Tan: return tan(a);
  case Asin: return asin(a);
  case Acos: return acos(a);
  case Atan: return atan(a);
  case Sinh: return sinh(a);
  case Cosh: return cosh(a);
  case Tanh: return tanh(a);
  case Asinh: return asinh(a);
  case Acosh: return acosh(a);
  case Atanh: return atanh(a);
  case Abs: return fabs(a);
  case Sign: return copysign(T(1), a);
  case Floor: return floor(a);
  case Ceil: return ceil(a);
  case Round: return round(a);
  case Trunc: return trunc(a);
  case Fract: return a - trunc(a);
  default: return NAN;
  }
  // clang-format on
}

template <class T> __device__ T interpret(const Program *program, const T *x) {
  T values[inputs + longest];
  for (int i = 0; i < inputs; ++i)
    values[i] = x[i];
  for (int i = 0; i < program->length; ++i) {
    const auto [op, a, b] = program->code[i];
    values[inputs + i] =
        op == Constant ? T(a) / 4 : apply(op, values[a], values[op == Powi ? a : b], b);
  }
  return values[inputs + program->length - 1];
}

using Real = long double;

// A value, and its first and second partials.
struct Expansion {
  Real value, a, aa, b, ab, bb;
};

inline Expansion expand(Op op, Real a, Real b, int n) {
  const Real ln2 = logl(2), ln10 = logl(10), s = a * a + b * b, r = sqrtl(s);
  const Real below = (1 - a) * (1 + a), above = 1 + a * a;
  auto power = [&](Real value, Real p) {
    return Expansion{value, p * value / a, p * (p - 1) * value / a / a};
  };
  // clang-format off
  switch (op) {
  case Add: return {a + b, 1, 0, 1};
  case Sub: return {a - b, 1, 0, -1};
  case Mul: return {a * b, b, 0, a, 1};
  case Div: return {a / b, 1 / b, 0, -a / b / b, -1 / b / b, 2 * a / b / b / b};
  case Rem: return {fmodl(a, b), 1, 0, -truncl(a / b)};
  case Pow: {
    const Real p = powl(a, b), l = logl(a);
    return {p, b * p / a, b * (b - 1) * p / a / a, p * l, p / a * (1 + b * l), p * l * l};
  }
  case Atan2:
    return {atan2l(a, b), b / s, -2 * a * b / s / s, -a / s, (a * a - b * b) / s / s,
            2 * a * b / s / s};
  case Hypot: return {r, a / r, b * b / s / r, b / r, -a * b / s / r, a * a / s / r};
  case Max: return {fmaxl(a, b), Real(a >= b), 0, Real(a < b)};
  case Min: return {fminl(a, b), Real(a <= b), 0, Real(a > b)};
  case Neg: return {-a, -1};
  case Recip: return power(1 / a, -1);
  case Sqrt: return power(sqrtl(a), 0.5);
  case Cbrt: return power(cbrtl(a), 1 / 3.0L);
  case Powi: return power(powl(a, n), n);
  case Exp: return {expl(a), expl(a), expl(a)};
  case Exp2: return {exp2l(a), ln2 * exp2l(a), ln2 * ln2 * exp2l(a)};
  case Expm1: return {expm1l(a), expl(a), expl(a)};
  case Log: return {logl(a), 1 / a, -1 / a / a};
  case Log2: return {log2l(a), 1 / a / ln2, -1 / a / a / ln2};
  case Log10: return {log10l(a), 1 / a / ln10, -1 / a / a / ln10};
  case Log1p: return {log1pl(a), 1 / (1 + a), -1 / (1 + a) / (1 + a)};
  case Sin: return {sinl(a), cosl(a), -sinl(a)};
  case Cos: return {cosl(a), -sinl(a), -cosl(a)};
  case Tan: return {tanl(a), powl(cosl(a), -2), 2 * sinl(a) * powl(cosl(a), -3)};
  case Asin: return {asinl(a), powl(below, -0.5), a * powl(below, -1.5)};
  case Acos: return {acosl(a), -powl(below, -0.5), -a * powl(below, -1.5)};
  case Atan: return {atanl(a), 1 / above, -2 * a / above / above};
  case Sinh: return {sinhl(a), coshl(a), sinhl(a)};
  case Cosh: return {coshl(a), sinhl(a), coshl(a)};
  case Tanh: return {tanhl(a), powl(coshl(a), -2), -2 * sinhl(a) * powl(coshl(a), -3)};
  case Asinh: return {asinhl(a), powl(above, -0.5), -a * powl(above, -1.5)};
  case Acosh: return {acoshl(a), powl(-below, -0.5), -a * powl(-below, -1.5)};
  case Atanh: return {atanhl(a), 1 / below, 2 * a / below / below};
  case Abs: return {fabsl(a), copysignl(1, a)};
  case Sign: return {copysignl(1, a)};
  case Floor: return {floorl(a)};
  case Ceil: return {ceill(a)};
  case Round: return {roundl(a)};
  case Trunc: return {truncl(a)};
  case Fract: return {a - truncl(a), 1};
  default: return {NAN};
  }
  // clang-format on
}

// A value, its derivatives along directions u and v, and its second derivative along both.
struct Jet {
  Real value, u, v, uv;
};

// The program's result, where u is the axis of one input.
template <class T> Jet reference(const Program &program, const T *x, const T *v, int axis) {
  Jet values[inputs + longest];
  for (int i = 0; i < inputs; ++i)
    values[i] = {x[i], Real(i == axis), v[i]};
  for (int i = 0; i < program.length; ++i) {
    const auto [op, first, second] = program.code[i];
    if (op == Constant) {
      values[inputs + i] = {Real(first) / 4};
      continue;
    }
    const Jet a = values[first], b = values[op == Powi ? first : second];
    const Expansion f = expand(op, a.value, b.value, second);
    values[inputs + i] = {f.value, f.a * a.u + f.b * b.u, f.a * a.v + f.b * b.v,
                          f.a * a.uv + f.b * b.uv + f.aa * a.u * a.v +
                              f.ab * (a.u * b.v + a.v * b.u) + f.bb * b.u * b.v};
  }
  return values[inputs + program.length - 1];
}
