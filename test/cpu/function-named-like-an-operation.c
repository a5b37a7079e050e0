// A program's own names don't collide with those that the plugin gives its operations.
// RUN: %check %s
#include "check.h"

double scale(double t, double p) { return p > 2 ? t : scale(t * t, p + 1); }
double tape(double t, int n) { return n ? sin(tape(t, n - 1)) : t; }
double f(const double *x, int n) { return scale(x[0], x[1]) * tape(x[1], n); }

int main(void) {
  const double x[] = {0.9, 0.4};
  return CHECK(f, x);
}
