// Extended precision in memory, across a call and in the maths library.
//
// RUN: %check %s -O0
// RUN: %check %s -O2
#include "check.h"

__attribute__((noinline)) static long double log_sum(const long double *terms, int n) {
  long double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += expl(terms[i]);
  return logl(sum);
}

double f(const double *x, int n) {
  long double terms[8];
  for (int i = 0; i < n; ++i)
    terms[i] = (long double)x[i] * x[(i + 1) % n];
  for (int i = 0; i < n; ++i)
    terms[i] -= log_sum(terms, n) / 3;
  return (double)sqrtl(1 + terms[0] * terms[0] + terms[n - 1] * terms[n - 1]);
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(f, x);
}
