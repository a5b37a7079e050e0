// A variable-length array, of a new size in each pass of a loop, that a callee fills.
//
// RUN: %check %s
#include "check.h"

__attribute__((noinline)) static void legendre(int degree, double t, double p[degree + 1]) {
  p[0] = 1;
  p[1] = t;
  for (int k = 2; k <= degree; ++k)
    p[k] = ((2 * k - 1) * t * p[k - 1] - (k - 1) * p[k - 2]) / k;
}

double f(const double *x, int n) {
  double total = 0;
  for (int i = 0; i < n; ++i) {
    const int degree = i + 2;
    double p[degree + 1];
    legendre(degree, x[i], p);
    for (int k = 0; k <= degree; ++k)
      total += p[k] * p[degree - k] * x[k % n];
  }
  return total;
}

int main(void) {
  const double x[] = {0.3, 0.8, -0.4, 0.6};
  return CHECK(f, x);
}
