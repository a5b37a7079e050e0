// An inner loop reads an array that only the start of the next outer trip overwrites.
//
// RUN: %check %s
#include "check.h"

double f(const double *x, int n) {
  double scratch[8], total = 0;
  for (int pass = 1; pass < n; ++pass) {
    for (int i = 0; i < n; ++i)
      scratch[i] = sin(pass * x[i]);
    for (int i = 0; i < n; ++i)
      total += scratch[i] * scratch[n - 1 - i];
  }
  return total;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(f, x);
}
