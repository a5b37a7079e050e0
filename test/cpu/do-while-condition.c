// A power series in a do loop whose condition itself updates the active term.
//
// RUN: %check %s
#include "check.h"

static double bessel_j0(double z) {
  double term = 1, sum = 0;
  int k = 0;
  do {
    sum += term;
    ++k;
  } while (fabs(term *= -z * z / (4.0 * k * k)) > 1e-17);
  return sum;
}

double f(const double *x, int n) {
  double total = 0, value;
  for (int i = 0; i < n && (value = bessel_j0(x[i])) > -1; ++i)
    total += value * (1 + total);
  return total;
}

int main(void) {
  const double x[] = {0.3, 1.7, 4.2};
  return CHECK(f, x);
}
