// Derivatives that no maths library has. Each takes its order as an argument, so that the family is
// closed under differentiation.

#include "common/Platform.h"

#ifdef __NVPTX__
extern "C" {
float __nv_logf(float), __nv_log1pf(float), __nv_floorf(float), __nv_erfcxf(float);
double __nv_log(double), __nv_log1p(double), __nv_floor(double), __nv_erfcx(double);
}
#define ADPASS_OVERLOAD(Name)                                                                      \
  static float Name(float X) { return __nv_##Name##f(X); }                                         \
  static double Name(double X) { return __nv_##Name(X); }
#else
#define ADPASS_OVERLOAD(Name)                                                                      \
  static float Name(float X) { return __builtin_##Name##f(X); }                                    \
  static double Name(double X) { return __builtin_##Name(X); }                                     \
  static long double Name(long double X) { return __builtin_##Name##l(X); }
#endif

namespace adpass::runtime {

ADPASS_OVERLOAD(log)
ADPASS_OVERLOAD(log1p)
ADPASS_OVERLOAD(floor)

template <class T> constexpr int Digits = sizeof(T) == 4 ? 24 : sizeof(T) == 8 ? 53 : 64;

// For large x, digamma(x) = log(x) - 1 / 2x - the sum of Bernoulli[k] / x^(2k + 2).
template <class T>
constexpr T Bernoulli[] = {T(1) / 12,        T(-1) / 120,      T(1) / 252, T(-1) / 240,
                           T(1) / 132,       T(-691) / 32760,  T(1) / 12,  T(-3617) / 8160,
                           T(43867) / 14364, T(-174611) / 6600};
/// How many of those terms give full precision, and from which x on.
template <class T> constexpr int Terms = Digits<T> / 6;
template <class T> constexpr int Large = Terms<T> + 2;

/// Steps up to where the series is accurate. Each term is taken less its value at the function's
/// positive root, and has the distance from that root as a factor, so nothing cancels near it.
template <class T> static T digammaFromRoot(T X) {
  // The root is 1.46163214496836234126..., with more digits than any one T holds.
  constexpr T High = 0x1.762d86p0, Middle = 0x1.ab5f20p-27, Low = -0x1.23cac6p-53;
  const T Distance = X - High - Middle - Low + T(6.1832805934815962e-24);
  T Root = High + (Middle + Low), Sum = 0;
  while (X < Large<T> || Root < Large<T>)
    Sum += 1 / (X++ * Root++);
  // Horner's rule gives the series at Root, and its divided difference between Root and X.
  const T U = 1 / X, V = 1 / Root;
  T AtRoot = 0, Difference = 0;
  for (int K = Terms<T> - 1; K >= 0; --K) {
    AtRoot = AtRoot * V * V + Bernoulli<T>[K];
    Difference = Difference * U * U + AtRoot;
  }
  return Distance * (Sum + U * V * (T(0.5) + (U + V) * Difference)) + log1p(Distance * V);
}

template <class T> static T digamma(T X) {
  if (X < Large<T>)
    return digammaFromRoot(X);
  const T U = 1 / X;
  T Series = 0;
  for (int K = Terms<T> - 1; K >= 0; --K)
    Series = (Series + Bernoulli<T>[K]) * U * U;
  return log(X) - (U / 2 + Series);
}

/// N! / X^N
template <class T> static T factorialOverPower(int N, T Inverse) {
  T Product = 1;
  for (int K = 1; K <= N; ++K)
    Product *= K * Inverse;
  return Product;
}

/// The Nth derivative of digamma, for an X that is not far below zero.
template <class T> static T polygammaByStepping(int N, T X) {
  if (N == 0)
    return digamma(X);
  T Sum = 0;
  while (X < Large<T> + 2 * N) {
    const T Inverse = 1 / X++;
    Sum += factorialOverPower(N, Inverse) * Inverse;
  }
  // The same series, differentiated term by term.
  const T U = 1 / X;
  T Series = T(1) / N + U / 2, Weight = (N + 1) * U * U;
  for (int K = 0; K < Terms<T>; ++K) {
    Series += Bernoulli<T>[K] * Weight;
    Weight *= T(N + 2 * K + 2) * (N + 2 * K + 3) / ((2 * K + 2) * (2 * K + 3)) * U * U;
  }
  Sum += factorialOverPower(N, U) * Series;
  return N % 2 ? Sum : -Sum;
}

template <class T> static T polygamma(int N, T X) {
  if (!(X < -1))
    return polygammaByStepping(N, X);
  // digamma(x) - digamma(1 - x) has period one.
  const T Fraction = X - floor(X), Sign = N % 2 ? -1 : 1;
  return polygammaByStepping(N, Fraction) - Sign * polygammaByStepping(N, 1 - Fraction) +
         Sign * polygammaByStepping(N, 1 - X);
}

#ifdef __NVPTX__
ADPASS_OVERLOAD(erfcx)

/// The derivatives obey y[n + 1] = 2x y[n] + 2n y[n - 1]. For large x that cancels, but run
/// backwards it converges on the ratios y[n] / y[n - 1].
template <class T> static T erfcxDerivative(int N, T X) {
  T Y = erfcx(X);
  if (!(X > T(1.5))) {
    T Rest = T(-1.12837916709551257390); // -2 / sqrt(pi)
    for (int K = 1; K <= N; ++K) {
      const T Next = 2 * X * Y + Rest;
      Rest = 2 * K * Y;
      Y = Next;
    }
    return Y;
  }
  T Ratio = 0;
  for (int K = 2 * N + Digits<T> / 3 + static_cast<int>(Digits<T> * Digits<T> / (10 * X * X));
       K > 0; --K) {
    Ratio = K / (Ratio / 2 - X);
    if (K <= N)
      Y *= Ratio;
  }
  return Y;
}

ADPASS_API float __adpass_erfcx_derivativef(int N, float X) { return erfcxDerivative(N, X); }
ADPASS_API double __adpass_erfcx_derivative(int N, double X) { return erfcxDerivative(N, X); }
#else
ADPASS_API long double __adpass_polygammal(int N, long double X) { return polygamma(N, X); }
#endif

ADPASS_API float __adpass_polygammaf(int N, float X) { return polygamma(N, X); }
ADPASS_API double __adpass_polygamma(int N, double X) { return polygamma(N, X); }

} // namespace adpass::runtime
