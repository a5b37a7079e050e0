// RUN: %check %s -fno-builtin
// Complex derivatives don't overflow or cancel where they can be represented, and the functions
// that are not analytic have them too.
#include "check.h"
#include <complex.h>

typedef double _Complex Complex;
#define PAIR(x, y) __builtin_complex((double)(x), (double)(y))

static void quotient(const Complex *z, Complex *w) { *w = PAIR(3e200, 1e200) / *z; }
static void root(const Complex *z, Complex *w) { *w = csqrt(*z); }
static void logarithm(const Complex *z, Complex *w) { *w = clog(*z); }
static void tangent(const Complex *z, Complex *w) { *w = ctanh(*z); }
static void area(const Complex *z, Complex *w) { *w = casinh(*z); }
static void angle(const Complex *z, Complex *w) { *w = catan(*z); }
static void power(const Complex *z, Complex *w) { *w = cpow(*z, 1) + cpow(*z, 2) + cpow(*z, 2.5); }

#define SLOPE(f, at, want)                                                                         \
  {                                                                                                \
    Complex z = at, w, one = 1, slope = 0, gradient = 0, exact = want;                             \
    FWDDIFF(f, ad_dup, &z, &one, ad_dup, &w, &slope);                                              \
    AUTODIFF(f, ad_dup, &z, &gradient, ad_dup, &w, &one);                                          \
    expect("forward", __LINE__, cabs(slope - exact) / fmax(cabs(exact), 1e-307), 0);               \
    expect("reverse", __LINE__, cabs(conj(gradient) - exact) / fmax(cabs(exact), 1e-307), 0);      \
  }

static double f(const double *x, int n) {
  const Complex z = PAIR(x[0], x[1]);
  const float _Complex constant = conjf(0.5F + n * I);
  const long double _Complex wide = conjl(PAIR(x[1], x[2]));
  return cabs(z) * carg(conj(z)) + creal(z) * cimag(z * constant) + cabsl(wide) * cargl(wide);
}

int main(void) {
  SLOPE(quotient, PAIR(0, 1e200), PAIR(3e-200, 1e-200))
  SLOPE(root, 1e300, 0.5e-150)
  SLOPE(root, PAIR(-1e-300, -0.0), PAIR(0, 0.5e150))
  SLOPE(logarithm, PAIR(1e300, 1e300), PAIR(0.5e-300, -0.5e-300))
  SLOPE(logarithm, PAIR(0, 1e-300), PAIR(0, -1e300))
  SLOPE(tangent, 100, 4 * exp(-200))
  SLOPE(tangent, PAIR(1000, 1), 0)
  SLOPE(area, 1e300, 1e-300)
  SLOPE(area, 0, 1)
  SLOPE(angle, 1e100, 1e-200)
  SLOPE(power, 0, 1)
  const double x[] = {0.3, 1.1, -0.4};
  return CHECK(f, x);
}
