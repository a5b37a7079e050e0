// Checks both modes of a CPU function, in C or C++.
//
// A test defines `double f(const double *x, int n)` and returns CHECK(f, x) from main. The
// reference is a finite difference of f itself, so no derivative is typed in by anyone.
// -DSELF_CHECK builds a test with no requests, and only checks that f is smooth at x.
// -DONLY_FORWARD and -DONLY_REVERSE leave out the other mode.
// -DNESTED adds the four ways to a second derivative, and both modes with several directions.
#pragma once
#include <math.h>
#include <stdio.h>
#include <string.h>

extern int ad_const, ad_dup, ad_dupnoneed, ad_out, ad_width;
#ifdef __cplusplus
template <class Result, class... Args> Result __autodiff(void *, Args...);
template <class Result, class... Args> Result __fwddiff(void *, Args...);
#define AUTODIFF(f, ...) __autodiff<void>((void *)f, __VA_ARGS__)
#define FWDDIFF(f, ...) __fwddiff<double>((void *)f, __VA_ARGS__)
#else
void __autodiff(void *, ...);
double __fwddiff(void *, ...);
#define AUTODIFF(f, ...) __autodiff((void *)f, __VA_ARGS__)
#define FWDDIFF(f, ...) __fwddiff((void *)f, __VA_ARGS__)
#endif

// Tests that compute in float define these two before including this file.
#ifndef CHECK_STEP
#define CHECK_STEP 1e-4
#endif
#ifndef CHECK_TOLERANCE
#define CHECK_TOLERANCE 1e-7
#endif
enum { MAX_INPUTS = 256 };

static int failures;

static inline void expect(const char *what, int index, double got, double want) {
#pragma float_control(precise, on) // or -ffast-math would let a NaN through
  if (fabs(got - want) <= CHECK_TOLERANCE * (1 + fabs(want)))
    return;
  printf("FAIL %s[%d]: got %.17g, want %.17g\n", what, index, got, want);
  ++failures;
}

// Fourth-order central difference of f along input i.
static inline double difference(double (*f)(const double *, int), const double *x, int n, int i,
                                double h) {
  double at[MAX_INPUTS], value[4];
  const double offsets[4] = {-2, -1, 1, 2};
  for (int k = 0; k < 4; ++k) {
    memcpy(at, x, n * sizeof *x);
    at[i] += offsets[k] * h;
    value[k] = f(at, n);
  }
  return (value[0] - 8 * value[1] + 8 * value[2] - value[3]) / (12 * h);
}

#if defined(SELF_CHECK) || defined(ONLY_FORWARD)
#define CHECK_REVERSE(f, x, n, want)
#else
// Runs twice into one shadow: gradients add up, and nothing may leak from call to call.
#define CHECK_REVERSE(f, x, n, want)                                                               \
  double gradient[MAX_INPUTS] = {0};                                                               \
  for (int call = 1; call <= 2; ++call) {                                                          \
    AUTODIFF(f, ad_dup, (const double *)x, gradient, ad_const, n);                                 \
    for (int i = 0; i < n; ++i)                                                                    \
      expect("reverse", i, gradient[i] / call, want[i]);                                           \
  }
#endif

#if defined(SELF_CHECK) || defined(ONLY_REVERSE)
#define CHECK_FORWARD(f, x, n, want)
#else
#define CHECK_FORWARD(f, x, n, want)                                                               \
  for (int i = 0; i < n; ++i) {                                                                    \
    double seed[MAX_INPUTS] = {0};                                                                 \
    seed[i] = 1;                                                                                   \
    expect("forward", i, FWDDIFF(f, ad_dup, (const double *)x, seed, ad_const, n), want[i]);       \
  }
#endif

#ifdef NESTED
typedef double Function(const double *, int);

static void gradient_of(Function *f, const double *x, double *gradient, int n) {
  AUTODIFF(f, ad_dup, x, gradient, ad_const, n);
}

static double slope_of(Function *f, const double *x, const double *direction, int n) {
  return FWDDIFF(f, ad_dup, x, direction, ad_const, n);
}

// The reference for the Hessian's product with v is a difference of the gradient along v.
static void check_nested(Function *f, const double *x, int n, const double *gradient) {
  double v[MAX_INPUTS], want[MAX_INPUTS] = {0}, curvature = 0, slope = 0;
  const double offsets[4] = {-2, -1, 1, 2}, factors[4] = {1, -8, 8, -1};
  for (int i = 0; i < n; ++i)
    v[i] = 0.5 * cos(1.0 + 2 * i), slope += gradient[i] * v[i];
  for (int k = 0; k < 4; ++k) {
    double at[MAX_INPUTS], g[MAX_INPUTS] = {0};
    for (int i = 0; i < n; ++i)
      at[i] = x[i] + offsets[k] * CHECK_STEP * v[i];
    gradient_of(f, at, g, n);
    for (int i = 0; i < n; ++i)
      want[i] += factors[k] * g[i] / (12 * CHECK_STEP);
  }

  double g[3][MAX_INPUTS] = {{0}}, got[5][MAX_INPUTS] = {{0}}, seed[MAX_INPUTS];
  memcpy(seed, v, sizeof v);
  FWDDIFF(gradient_of, ad_const, f, ad_dup, x, v, ad_dup, g[0], got[0], ad_const, n);
  AUTODIFF(gradient_of, ad_const, f, ad_dup, x, got[1], ad_dup, g[1], seed, ad_const, n);
  AUTODIFF(slope_of, ad_const, f, ad_dup, x, got[2], ad_const, v, ad_const, n);
  AUTODIFF(f, ad_width, 2, ad_dup, x, got[3], got[4], ad_const, n, 2.0, -3.0);
  for (int i = 0; i < n; ++i) {
    expect("gradient under forward", i, g[0][i], gradient[i]);
    expect("gradient under reverse", i, g[1][i], gradient[i]);
    expect("forward over reverse", i, got[0][i], want[i]);
    expect("reverse over reverse", i, got[1][i], want[i]);
    expect("reverse over forward", i, got[2][i], want[i]);
    expect("first of two seeds", i, got[3][i] / 2, gradient[i]);
    expect("second of two seeds", i, got[4][i] / -3, gradient[i]);
    curvature += want[i] * v[i];
  }
  expect("forward over forward", 0,
         FWDDIFF(slope_of, ad_const, f, ad_dup, x, v, ad_const, v, ad_const, n), curvature);
  expect("first of two directions", 0, FWDDIFF(f, ad_width, 2, ad_dup, x, v, g[2], ad_const, n),
         slope);
}
#define CHECK_NESTED(f, x, n, want) check_nested(f, x, n, want);
#else
#define CHECK_NESTED(f, x, n, want)
#endif

#define CHECK(f, x)                                                                                \
  __extension__({                                                                                  \
    const int count = (int)(sizeof x / sizeof x[0]);                                               \
    double want[MAX_INPUTS], size = 0;                                                             \
    for (int i = 0; i < count; ++i) {                                                              \
      want[i] = difference(f, x, count, i, CHECK_STEP);                                            \
      expect("smoothness", i, difference(f, x, count, i, CHECK_STEP / 2), want[i]);                \
      size += fabs(want[i]);                                                                       \
    }                                                                                              \
    expect("gradient is not all zero", 0, size > 0, 1);                                            \
    CHECK_REVERSE(f, x, count, want)                                                               \
    CHECK_FORWARD(f, x, count, want)                                                               \
    CHECK_NESTED(f, x, count, want)                                                                \
    failures != 0;                                                                                 \
  })
