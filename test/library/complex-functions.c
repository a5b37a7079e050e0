// RUN: %check %s -O2 -DREAL=float -DSUFFIX=f -DTOLERANCE=1e-5
// RUN: %check %s -O0 -DREAL=double -DSUFFIX= -DTOLERANCE=1e-14
// RUN: %check %s -O1 '-DREAL=long double' -DSUFFIX=l -DTOLERANCE=1e-17
// Each function of <complex.h> has the library's value, bit for bit, and the first and second
// derivatives of a closed form: in each quadrant, on the axes, and on both sides of a branch cut.
#define _GNU_SOURCE
#include <complex.h>
#include <math.h>
#include <stdio.h>

#ifndef REAL
#define REAL double
#define SUFFIX
#define TOLERANCE 1e-14
#endif
#define PASTE(a, b) a##b
#define NAME(name, suffix) PASTE(name, suffix)
#define CALL(name, ...) NAME(name, SUFFIX)(__VA_ARGS__)
#define PAIR(x, y) __builtin_complex((REAL)(x), (REAL)(y))

typedef REAL _Complex Complex;
typedef long double _Complex Exact;
extern int ad_const, ad_dup;
void __autodiff(void *, ...);
void __fwddiff(void *, ...);
static int failures;

// A call, and its first two derivatives in terms of z and the value w.
#define K PAIR(1.25, -0.5)
#define FUNCTIONS(X)                                                                               \
  X(0, CALL(cexp, z), w, w)                                                                        \
  X(1, CALL(clog, z), 1 / z, -1 / z / z)                                                           \
  X(2, CALL(clog10, z), 1 / z / logl(10), -1 / z / z / logl(10))                                   \
  X(3, CALL(csqrt, z), 0.5 / w, -0.25 / w / z)                                                     \
  X(4, CALL(csin, z), ccosl(z), -w)                                                                \
  X(5, CALL(ccos, z), -csinl(z), -w)                                                               \
  X(6, CALL(ctan, z), 1 / ccosl(z) / ccosl(z), 2 * w * d)                                          \
  X(7, CALL(csinh, z), ccoshl(z), w)                                                               \
  X(8, CALL(ccosh, z), csinhl(z), w)                                                               \
  X(9, CALL(ctanh, z), 1 / ccoshl(z) / ccoshl(z), -2 * w * d)                                      \
  X(10, CALL(casin, z), 1 / ccosl(casinl(z)), z * d * d * d)                                       \
  X(11, CALL(cacos, z), -1 / csinl(cacosl(z)), z * d * d * d)                                      \
  X(12, CALL(catan, z), 1 / (1 + z * z), -2 * z * d * d)                                           \
  X(13, CALL(casinh, z), 1 / ccoshl(casinhl(z)), -z * d * d * d)                                   \
  X(14, CALL(cacosh, z), 1 / csinhl(cacoshl(z)), -z * d * d * d)                                   \
  X(15, CALL(catanh, z), 1 / (1 - z * z), 2 * z * d * d)                                           \
  X(16, CALL(cpow, z, K), K *w / z, (K - 1) * d / z)                                               \
  X(17, CALL(cpow, K, z), clogl(K) * w, clogl(K) * d)                                              \
  X(18, (z + K) / z, -K / z / z, -2 * d / z)                                                       \
  X(19, z *z, 2 * z, 2)                                                                            \
  X(20, CALL(cproj, z), 1, 0)
enum { COUNT = 21 };

#define EVALUATE(index, call, first, second)                                                       \
  case index:                                                                                      \
    *out = call;                                                                                   \
    break;
static void evaluate(int which, const Complex *in, Complex *out) {
  const Complex z = *in;
  switch (which) {
    FUNCTIONS(EVALUATE)
  default:
    break;
  }
}

#define DERIVE(index, call, first, second)                                                         \
  if (which == index) {                                                                            \
    const Exact d = want[0] = first;                                                               \
    want[1] = second;                                                                              \
  }
static void derive(int which, Exact z, Exact w, Exact *want) { FUNCTIONS(DERIVE) }

static void forward(int which, const Complex *z, Complex *w, Complex *slope) {
  const Complex along = K;
  __fwddiff(evaluate, ad_const, which, ad_dup, z, &along, ad_dup, w, slope);
}

static int same(REAL a, REAL b) { return a == b ? !signbit(a) == !signbit(b) : a != a && b != b; }

static void expect(const char *what, int which, Complex z, int holds) {
  if (!holds)
    printf("FAIL %s of %d at %Lg%+Lgi\n", what, which, creall(z), cimagl(z)), ++failures;
}

static int close(Exact got, Exact want) { return cabsl(got - want) <= TOLERANCE * cabsl(want); }

static void check(int which, Complex z, int smooth) {
  Complex w, got, slope = 0, again = 0, curvature = 0, gradient = 0, seed = K, one = 1;
  evaluate(which, &z, &w);
  __fwddiff(forward, ad_const, which, ad_dup, &z, &one, ad_dup, &got, &again, ad_dup, &slope,
            &curvature);
  expect("value", which, z, same(__real__ got, __real__ w) && same(__imag__ got, __imag__ w));
  if (!smooth)
    return;
  __autodiff(evaluate, ad_const, which, ad_dup, &z, &gradient, ad_dup, &got, &seed);
  Exact want[2];
  derive(which, z, w, want);
  expect("tangent", which, z, close(slope, want[0] * K) && close(again, want[0]));
  expect("gradient", which, z, close(gradient, conjl(want[0]) * K));
  expect("second derivative", which, z, close(curvature, want[1] * K));
}

int main(void) {
  const REAL parts[] = {0.0, -0.0, 0.375, -0.625, 1.75, -2.5, 1, INFINITY, -INFINITY, NAN};
  for (int which = 0; which < COUNT; ++which)
    for (int i = 0; i < 10; ++i)
      for (int j = 0; j < 10; ++j)
        check(which, PAIR(parts[i], parts[j]), i < 6 && j < 6 && (i > 1 || j > 1));
  return failures != 0;
}
