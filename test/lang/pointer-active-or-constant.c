// A returned pointer leads to active data on one path and to read-only constants on the other.
//
// RUN: %check %s -O0
// RUN: %check %s -O2
#include "check.h"

static const double boundary[2] = {1.5, -0.5};

__attribute__((noinline)) static const double *cell(const double *x, int cells, int index) {
  return index < 0 || index >= cells ? boundary : x + 2 * index;
}

double f(const double *x, int n) {
  const int cells = n / 2;
  double total = 0;
  for (int face = 0; face <= cells; ++face) {
    const double *left = cell(x, cells, face - 1), *right = cell(x, cells, face);
    total += left[0] * right[1] - sin(left[1] * right[0]);
  }
  return total;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9, 0.6, 0.2};
  return CHECK(f, x);
}
