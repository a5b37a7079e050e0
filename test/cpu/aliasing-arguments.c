// One routine called with distinct, identical and partly overlapping arrays.
//
// RUN: %check %s
#include "check.h"

__attribute__((noinline)) static void blend(double *out, const double *a, const double *b, int n) {
  for (int i = 0; i < n; ++i)
    out[i] = a[i] * b[i] + 0.5 * sin(a[i]);
}

double f(const double *x, int n) {
  double work[16];
  blend(work, x, x, n);
  blend(work, work, x, n);
  blend(work + 1, work, work + 1, n - 1);
  blend(work, work + 1, work, n - 1);
  double total = 0;
  for (int i = 0; i < n; ++i)
    total += work[i];
  return total;
}

int main(void) {
  const double x[] = {0.7, 1.1, -0.6, 0.9, 0.8};
  return CHECK(f, x);
}
