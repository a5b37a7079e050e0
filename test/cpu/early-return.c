// Table interpolation that returns before, inside and after its search loop.
//
// RUN: %check %s
#include "check.h"

__attribute__((noinline)) static double interpolate(const double *table, int size, double at) {
  if (at <= 0)
    return table[0] * exp(at);
  double left = 0;
  for (int i = 0; i + 1 < size; ++i) {
    const double width = 1 + table[i] * table[i];
    if (at < left + width)
      return table[i] + (table[i + 1] - table[i]) * (at - left) / width;
    left += width;
  }
  return table[size - 1] * left / at;
}

double f(const double *x, int n) {
  const double queries[] = {-0.5, 0.7, 2.9, 11.0};
  double total = 0;
  for (int q = 0; q < 4; ++q)
    total += sin(interpolate(x + 1, n - 1, queries[q] * x[0]));
  return total;
}

int main(void) {
  const double x[] = {0.9, 0.3, 1.1, -0.4, 0.8};
  return CHECK(f, x);
}
