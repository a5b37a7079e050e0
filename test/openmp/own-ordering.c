// Threads that synchronise by flags, or by a barrier that the plugin can't see. The reader is slow
// in reverse, so a writer that didn't wait for it would miss its adjoint.
// REQUIRES: openmp
// RUN: %clang_plain -fopenmp -DELSEWHERE -c %s -o %t.o
// RUN: %each_level %clang %level -fopenmp %s %t.o -lm -o %t && %t
#ifdef ELSEWHERE
void meet(void) {
#pragma omp barrier
}
#else
#include "check.h"
#include <omp.h>

void meet(void);

static double slowly(double value) {
  for (int i = 0; i < 50000; ++i)
    value += 1e-5 * sin(value);
  return value;
}

static double by_flag(const double *x, int n) {
  double passed = 0, result = 0;
  int flag = 0;
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) {
    passed = x[0] * x[n - 1];
#pragma omp atomic write release
    flag = 1;
  } else {
    for (int seen = 0; !seen;) {
#pragma omp atomic read
      seen = flag;
    }
#pragma omp flush
    result = slowly(passed);
  }
  return result;
}

static double last_to_finish(const double *x, int n) {
  double parts[2], result = 0;
  int done = 0;
#pragma omp parallel num_threads(2)
  {
    parts[omp_get_thread_num()] = x[omp_get_thread_num()];
    if (__atomic_add_fetch(&done, 1, __ATOMIC_ACQ_REL) == n)
      result = slowly(parts[0] * parts[1]);
  }
  return result;
}

static double by_call(const double *x, int n) {
  double passed = 0, result = 0;
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num() == 0)
      passed = x[0] * x[n - 1];
    meet();
    if (omp_get_thread_num() == 1)
      result = slowly(passed);
  }
  return result;
}

int main(void) {
  const double x[] = {0.7, 1.3};
  return CHECK(by_flag, x) | CHECK(last_to_finish, x) | CHECK(by_call, x);
}
#endif
