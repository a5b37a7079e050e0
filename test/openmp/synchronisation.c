// The updates commute, so the result is the same in any order, but the values on the way are not.
// REQUIRES: openmp
// RUN: %each_level %clang %level -fopenmp %s -lm -o %t && %each_team %t
// RUN: %clang -O2 -DNESTED -fopenmp %s -lm -o %t && %each_team %t
#include "check.h"
#include <omp.h>

enum { N = 11 };

static double f(const double *x, int n) {
  double bins[2] = {0, 0}, product = 1, guarded = 1, locked = x[0], chain = 0, once, first,
         halves[2];
  omp_lock_t lock;
  omp_init_lock(&lock);
#pragma omp parallel
  {
#pragma omp for schedule(dynamic) nowait
    for (int i = 0; i < n; ++i) {
#pragma omp atomic
      bins[i % 2] += x[i] * x[i];
#pragma omp atomic
      product *= x[i];
#pragma omp critical(named)
      guarded *= 1 + 0.1 * sin(x[i]);
      omp_set_lock(&lock);
      locked /= 1 + 0.1 * x[i];
      omp_unset_lock(&lock);
    }
#pragma omp barrier
#pragma omp single
    once = bins[0] * product;
#pragma omp master
    first = once * guarded;
#pragma omp sections
    {
      halves[0] = sin(once);
#pragma omp section
      halves[1] = locked * bins[1];
    }
#pragma omp for ordered schedule(static, 1)
    for (int i = 0; i < n; ++i) {
      const double term = x[i] * halves[i % 2];
#pragma omp ordered
      chain = sin(chain) + term;
    }
  }
  omp_destroy_lock(&lock);
  return chain + first;
}

int main(void) {
  double x[N];
  for (int i = 0; i < N; ++i)
    x[i] = 0.9 + 0.3 * sin(i);
  return CHECK(f, x);
}
