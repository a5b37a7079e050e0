// Modes mix to any depth, and an inner request doesn't see the perturbation of an outer one.
// RUN: %check %s
#include "expect.h"
double __autodiff(void *, ...);
double __fwddiff(void *, ...);

static double power(double x, int n) {
  double y = 1;
  for (int i = 0; i < n; ++i)
    y *= x;
  return y;
}
static double first(double x, int n) { return __autodiff((void *)power, x, n); }
static double second(double x, int n) { return __autodiff((void *)first, x, n); }
static double third(double x, int n) { return __fwddiff((void *)second, x, 1.0, n); }

static double product(double x, double y) { return x * y * y; }
static double mixed(double x) { return x * __fwddiff((void *)product, ad_const, x, x, 1.0); }

// Each step of a descent has a tape of its own, which the outer reverse sweep must still find.
static double descend(double x, int steps) {
  for (int i = 0; i < steps; ++i)
    x -= 0.125 * first(x, steps - 2);
  return x;
}

// The inner seed is zero at x = 0, but its derivatives are not.
static double cube_of_sine(double x) { return pow(sin(x), 3); }
static double slope(double x) { return __autodiff((void *)cube_of_sine, x); }
static double curvature(double x) { return __autodiff((void *)slope, x); }

int main(int count, char **words) {
  const int n = 4 + count;
  EXPECT(second(2, n), 160);
  EXPECT(third(2, n), 240);
  EXPECT(__autodiff((void *)third, 2.0, n), 240);
  EXPECT(__autodiff((void *)mixed, 2.0), 24);
  EXPECT(__autodiff((void *)descend, 3.0, n - 1), pow(0.75, 4));
  EXPECT(__fwddiff((void *)descend, 3.0, 1.0, n - 1), pow(0.75, 4));
  EXPECT(__fwddiff((void *)curvature, 0.0, 1.0), 6);
  return failures;
}
