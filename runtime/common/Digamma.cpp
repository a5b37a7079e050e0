// The derivative of lgamma, which no maths library has.

#include "common/Platform.h"

#ifdef __NVPTX__
extern "C" double __nv_log(double), __nv_tan(double), __nv_rint(double);
#define ADPASS_MATH(Name) __nv_##Name
#else
#define ADPASS_MATH(Name) __builtin_##Name
#endif

ADPASS_API double __adpass_digamma(double X) {
  constexpr double Pi = 3.14159265358979323846;
  double Sum = 0;
  if (X <= 0) {
    // Reflection. The tangent has period one, and is accurate only near zero.
    Sum = -Pi / ADPASS_MATH(tan)(Pi * (X - ADPASS_MATH(rint)(X)));
    X = 1 - X;
  }
  // Step up to where the asymptotic series is accurate. Its coefficients are B(2k) / 2k.
  while (X < 16)
    Sum -= 1 / X++;
  const double R = 1 / (X * X);
  const double Tail =
      R * (1.0 / 12 - R * (1.0 / 120 - R * (1.0 / 252 - R * (1.0 / 240 - R * (1.0 / 132)))));
  return Sum + ADPASS_MATH(log)(X) - 0.5 / X - Tail;
}

ADPASS_API float __adpass_digammaf(float X) { return static_cast<float>(__adpass_digamma(X)); }

#ifndef __NVPTX__
ADPASS_API long double __adpass_digammal(long double X) {
  return __adpass_digamma(static_cast<double>(X));
}
#endif
