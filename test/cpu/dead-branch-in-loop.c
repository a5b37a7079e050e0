// A branch that only feeds a dead variable is removed late, and leaves an unreachable block behind.
//
// RUN: %check %s
#include "check.h"

double f(const double *x, int n) {
  double product = 1;
  int unused = 1;
  for (int i = 0; i < n; ++i) {
    if (x[i] > 0) {
      if (x[i] > 1)
        unused = (unused + 7) % (i + 1);
    } else {
      product *= exp(sin(x[i])) / x[0];
    }
  }
  return product;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(f, x);
}
