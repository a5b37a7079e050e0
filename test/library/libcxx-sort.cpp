// REQUIRES: libcxx
// RUN: %check %s -O1 -stdlib=libc++
// libc++ sorts floating types in its shared library, and not in its headers.
#define CHECK_STEP 1e-2
#define CHECK_TOLERANCE 1e-4
#include "check.h"
#include <algorithm>

template <class T> static double ranked(const double *x, int n) {
  T sorted[16];
  for (int i = 0; i < n; ++i)
    sorted[i] = x[i] * x[i];
  std::sort(sorted, sorted + n);
  double total = 0;
  for (int i = 0; i < n; ++i)
    total = 0.7 * total + sorted[i];
  return total;
}

static double f(const double *x, int n) {
  return ranked<float>(x, n) + ranked<double>(x, n - 1) + ranked<long double>(x + 2, n - 2);
}

int main() {
  const double x[] = {0.3, 1.1, -0.4, 0.9, 0.6, -0.8, 0.2};
  return CHECK(f, x);
}
