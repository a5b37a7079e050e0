// A branch that only feeds a dead variable is removed late, and leaves an unreachable block behind.
//
// RUN: %check %s
#include "check.h"

double f(const double *x, int n) {
  double product = 1, unused = 0;
  for (int i = 0; i < n; ++i) {
    if (x[i] > 0) {
      product *= exp(sin(x[i])) / x[0];
      if (x[i] > 1)
        unused = exp(sin(cos(unused))) / x[i];
      else
        unused = tanh(sin(cos(unused))) * x[i];
    }
  }
  return product;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(f, x);
}
