// A loop whose tape would take 320 MB fits in much less, with a budget or without, although its
// length isn't known and its state is an array of variable size. It still has second derivatives.
//
// RUN: %check %s -O2 -DMOST_MB=40
// RUN: %check %s -O2 -DMOST_MB=4 -mllvm -adpass-memory-budget=1M
// RUN: %check %s -O2 -DMOST_MB=400 -DLEAST_MB=300 -mllvm -adpass-memory-budget=unlimited
// RUN: not %clang -c %s -o %t -mllvm -adpass-memory-budget=1Q 2>&1 | FileCheck %s
//
// CHECK: '1Q' isn't a size
#include "expect.h"
#include <sys/resource.h>

#ifndef MOST_MB
#define MOST_MB 0
#endif
#ifndef LEAST_MB
#define LEAST_MB 0
#endif

double __autodiff(void *, ...);
double __fwddiff(void *, ...);

static double cool(double rate, int n, double end) {
  double u[n];
  for (int i = 0; i < n; ++i)
    u[i] = 1 + 0.001 * i;
  for (double time = 0; time < end; time += 1e-5 * u[0])
    for (int i = 0; i < n; ++i)
      u[i] -= 1e-5 * rate * u[i] * u[i];
  return u[n - 1];
}

static double slope(double rate, double end) {
  return __autodiff((void *)cool, rate, ad_const, 500, ad_const, end);
}

static double peak_mb(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024.0;
}

int main(void) {
  const double before = peak_mb();
  EXPECT(slope(0.5, 0.68), __fwddiff((void *)cool, 0.5, 1.0, ad_const, 500, ad_const, 0.68));
  EXPECT(peak_mb() - before < MOST_MB, 1);
  EXPECT(peak_mb() - before >= LEAST_MB, 1);
  // The number of trips is the same at all three rates.
  EXPECT(1e4 * __fwddiff((void *)slope, 0.5, 1.0, ad_const, 0.001005),
         1e4 * (slope(0.501, 0.001005) - slope(0.499, 0.001005)) / 0.002);
  return failures;
}
