// <complex.h>, and the compiler's helpers for complex products and quotients.
//
// The value is the library's. The derivatives are those of a model of f(Z + D), where Z is the
// argument held constant and D is a zero that has the argument's derivatives. For example
//
//   exp(Z + D) = exp(Z) exp(D)        log(Z + D) = log(Z) + log(1 + D / Z)
//
// The library computes all that depends on Z alone, so it deals with range, cancellation and the
// side of a branch cut. What is differentiated is only evaluated at D = 0, where textbook formulas
// are accurate. A model is an identity, so it serves every order. It may leave out a constant term.

#include "host/Follow.h"

// A product or a quotient in this file is the textbook's, with no call to a helper.
#pragma STDC CX_LIMITED_RANGE ON

// Each precision: its real type, libm's suffix, and the letter in the names of its helpers.
#if __LDBL_MANT_DIG__ == 64
#define PRECISIONS(Each) Each(float, f, s) Each(double, , d) Each(long double, l, x)
#else
#define PRECISIONS(Each) Each(float, f, s) Each(double, , d) Each(long double, l, t)
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
// clang-format off
#define ANALYTIC_FUNCTIONS(Each, T, S)                                                             \
  Each(exp, T, S)   Each(log, T, S)   Each(log10, T, S) Each(sqrt, T, S)                           \
  Each(sin, T, S)   Each(cos, T, S)   Each(tan, T, S)                                              \
  Each(sinh, T, S)  Each(cosh, T, S)  Each(tanh, T, S)                                             \
  Each(asin, T, S)  Each(acos, T, S)  Each(atan, T, S)                                             \
  Each(asinh, T, S) Each(acosh, T, S) Each(atanh, T, S)
// clang-format on

namespace adpass::runtime {

namespace library {
#define SYMBOL(Name) __asm__(Name) __attribute__((const))
#define DECLARE_ANALYTIC(Name, T, Suffix) _Complex T Name(_Complex T) SYMBOL("c" #Name #Suffix);
#define DECLARE(T, Suffix, Letter)                                                                 \
  ANALYTIC_FUNCTIONS(DECLARE_ANALYTIC, T, Suffix)                                                  \
  _Complex T pow(_Complex T, _Complex T) SYMBOL("cpow" #Suffix);                                   \
  _Complex T multiply(T, T, T, T) SYMBOL("__mul" #Letter "c3");                                    \
  _Complex T divide(T, T, T, T) SYMBOL("__div" #Letter "c3");
PRECISIONS(DECLARE)
} // namespace library

namespace real {
#define DEFINE_REAL(Name)                                                                          \
  static float Name(float X) { return __builtin_##Name##f(X); }                                    \
  static double Name(double X) { return __builtin_##Name(X); }                                     \
  static long double Name(long double X) { return __builtin_##Name##l(X); }
DEFINE_REAL(exp)
DEFINE_REAL(log)
DEFINE_REAL(sin)
DEFINE_REAL(cos)
DEFINE_REAL(sinh)
DEFINE_REAL(cosh)
DEFINE_REAL(atan)
DEFINE_REAL(atanh)
} // namespace real

template <class C> static C held(C Z) { return {constant(__real__ Z), constant(__imag__ Z)}; }

template <class C> static C followParts(C Value, C Model) {
  return {follow(__real__ Value, __real__ Model), follow(__imag__ Value, __imag__ Model)};
}

template <class C> static C displacement(C Z) { return followParts(C{}, Z); }

// These keep the signs of zeros, which choose the side of a branch cut.
template <class C> static C timesI(C Z) { return {-__imag__ Z, __real__ Z}; }
template <class C> static C overI(C Z) { return {__imag__ Z, -__real__ Z}; }
template <class C> static C plus(int N, C Z) { return {N + __real__ Z, __imag__ Z}; }

/// 1 / Z over the whole range, for a constant.
template <class C> static C inverse(C Z) {
  const C One = 1;
  return library::divide(__real__ One, __imag__ One, __real__ Z, __imag__ Z);
}

/// Functions of an argument near zero.
namespace small {

template <class C> static C exp(C D) {
  return real::exp(__real__ D) * C{real::cos(__imag__ D), real::sin(__imag__ D)};
}

template <class C> static C log1p(C D) {
  const auto X = 1 + __real__ D, Y = __imag__ D;
  return {real::log(X * X + Y * Y) / 2, real::atan(Y / X)};
}

template <class C> static C sqrt1p(C D) {
  const C Log = log1p(D);
  return exp(C{__real__ Log / 2, __imag__ Log / 2});
}

template <class C> static C sinh(C D) {
  const auto X = __real__ D, Y = __imag__ D;
  return {real::sinh(X) * real::cos(Y), real::cosh(X) * real::sin(Y)};
}

template <class C> static C cosh(C D) {
  const auto X = __real__ D, Y = __imag__ D;
  return {real::cosh(X) * real::cos(Y), real::sinh(X) * real::sin(Y)};
}

template <class C> static C atanh(C D) {
  const auto X = __real__ D, Y = __imag__ D, Norm = X * X + Y * Y;
  return {real::atanh(2 * X / (1 + Norm)) / 2, real::atan(2 * Y / (1 - Norm)) / 2};
}

} // namespace small

/// Models of f(Z + D). W is f(Z).
namespace model {

template <class C> static C exp(C, C D, C W) { return W * small::exp(D); }
template <class C> static C log(C Z, C D, C) { return small::log1p(D * inverse(Z)); }
template <class C> static C sqrt(C Z, C D, C W) { return W * small::sqrt1p(D * inverse(Z)); }

template <class C> static C log10(C Z, C D, C W) {
  const C Log10OfE = 0.43429448190325182765112892L;
  return __real__ Log10OfE * log(Z, D, W);
}

template <class C> static C sinh(C Z, C D, C W) {
  return W * small::cosh(D) + library::cosh(Z) * small::sinh(D);
}

template <class C> static C cosh(C Z, C D, C W) {
  return W * small::cosh(D) + library::sinh(Z) * small::sinh(D);
}

/// The slope is 1 / cosh², since 1 - W² cancels.
template <class C> static C tanh(C Z, C D, C W) {
  const C Sech = inverse(library::cosh(Z)), Sinh = small::sinh(D);
  return Sech * Sech * (Sinh / (small::cosh(D) + W * Sinh));
}

/// The change in asinh or acosh, whose slope is 1 / Root. In both, Root² - Z² is constant, and
/// tanh(Change / 2) is D over the sum of the roots at Z and at Z + D.
template <class C> static C area(C Z, C D, C Root) {
  const C Slope = inverse(Root), U = D * Slope, Ratio = Z * Slope;
  const C Half = small::atanh(U / plus(1, small::sqrt1p(U * (Ratio + Ratio + U))));
  return Half + Half;
}

template <class C> static C asinh(C Z, C D, C) {
  return area(Z, D, library::sqrt(plus(1, timesI(Z))) * library::sqrt(plus(1, overI(Z))));
}

template <class C> static C acosh(C Z, C D, C) {
  return area(Z, D, library::sqrt(plus(-1, Z)) * library::sqrt(plus(1, Z)));
}

/// The change is atanh(D / (1 - Z² - Z D)).
template <class C> static C atanh(C Z, C D, C) {
  const C Slope = inverse(plus(1, Z)) * inverse(plus(1, -Z));
  return small::atanh(D * Slope / plus(1, -(D * (Z * Slope))));
}

// The circular functions are the hyperbolic ones, turned by a right angle.
template <class C> static C sin(C Z, C D, C W) {
  return overI(sinh(timesI(Z), timesI(D), timesI(W)));
}
template <class C> static C cos(C Z, C D, C W) { return cosh(timesI(Z), timesI(D), W); }
template <class C> static C tan(C Z, C D, C W) {
  return overI(tanh(timesI(Z), timesI(D), timesI(W)));
}
template <class C> static C asin(C Z, C D, C W) { return overI(asinh(timesI(Z), timesI(D), W)); }
template <class C> static C acos(C Z, C D, C W) { return -asin(Z, D, W); }
template <class C> static C atan(C Z, C D, C W) { return overI(atanh(timesI(Z), timesI(D), W)); }

/// Z + D to the power P + E. Zero has no logarithm, so there the model gives the first two
/// derivatives by the base where they are finite.
template <class C> static C pow(C Z, C D, C P, C E, C W) {
  if (Z == C{} && (P == C{} || P == C{1} || __real__ P > 1))
    return P == C{1} ? D : P == C{2} ? D * D : C{};
  return W * small::exp((P + E) * log(Z, D, W) + E * library::log(Z));
}

} // namespace model

template <class C> static C power(C Base, C Exponent) {
  const C Z = held(Base), P = held(Exponent), W = library::pow(Z, P);
  return followParts(W, model::pow(Z, displacement(Base), P, displacement(Exponent), W));
}

template <class C> static C product(C A, C B) {
  const C X = held(A), Y = held(B);
  return followParts(library::multiply(__real__ X, __imag__ X, __real__ Y, __imag__ Y), A * B);
}

template <class C> static C quotient(C A, C B) {
  const C X = held(A), Y = held(B), Inverse = inverse(Y);
  const C W = library::divide(__real__ X, __imag__ X, __real__ Y, __imag__ Y);
  return followParts(W, (W + displacement(A) * Inverse) / plus(1, displacement(B) * Inverse));
}

#define ANALYTIC_BODY(Name, T, Suffix)                                                             \
  ADPASS_API _Complex T __adpass_body_c##Name##Suffix(_Complex T Argument) {                       \
    const _Complex T Z = held(Argument), W = library::Name(Z);                                     \
    return followParts(W, model::Name(Z, displacement(Argument), W));                              \
  }

// C defines cabs and carg as hypot and atan2, so those give the library's values.
#define BODIES(T, Suffix, Letter)                                                                  \
  ANALYTIC_FUNCTIONS(ANALYTIC_BODY, T, Suffix)                                                     \
  ADPASS_API _Complex T __adpass_body_cpow##Suffix(_Complex T Z, _Complex T P) {                   \
    return power(Z, P);                                                                            \
  }                                                                                                \
  ADPASS_API _Complex T __adpass_body___mul##Letter##c3(T A, T B, T C, T D) {                      \
    return product(__builtin_complex(A, B), __builtin_complex(C, D));                              \
  }                                                                                                \
  ADPASS_API _Complex T __adpass_body___div##Letter##c3(T A, T B, T C, T D) {                      \
    return quotient(__builtin_complex(A, B), __builtin_complex(C, D));                             \
  }                                                                                                \
  ADPASS_API T __adpass_body_creal##Suffix(_Complex T Z) { return __real__ Z; }                    \
  ADPASS_API T __adpass_body_cimag##Suffix(_Complex T Z) { return __imag__ Z; }                    \
  ADPASS_API T __adpass_body_cabs##Suffix(_Complex T Z) {                                          \
    return __builtin_hypot##Suffix(__real__ Z, __imag__ Z);                                        \
  }                                                                                                \
  ADPASS_API T __adpass_body_carg##Suffix(_Complex T Z) {                                          \
    return __builtin_atan2##Suffix(__imag__ Z, __real__ Z);                                        \
  }                                                                                                \
  ADPASS_API _Complex T __adpass_body_conj##Suffix(_Complex T Z) {                                 \
    return {__real__ Z, -__imag__ Z};                                                              \
  }                                                                                                \
  ADPASS_API _Complex T __adpass_body_cproj##Suffix(_Complex T Z) {                                \
    if (!__builtin_isinf(__real__ Z) && !__builtin_isinf(__imag__ Z))                              \
      return Z;                                                                                    \
    return {__builtin_inf##Suffix(), __builtin_copysign##Suffix(0, constant(__imag__ Z))};         \
  }
PRECISIONS(BODIES)
// NOLINTEND(bugprone-macro-parentheses)

} // namespace adpass::runtime
