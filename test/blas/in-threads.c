// Threads share the operands of their calls, so they share the adjoints too.
// REQUIRES: blas, openmp
// RUN: %clang -O2 -fopenmp %s %blas -lm -o %t && %each_team %t
#include "check.h"
#include <cblas.h>

static double f(const double *x, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 400; ++i) {
    double y[3];
    cblas_dgemv(CblasRowMajor, CblasNoTrans, 3, 3, x[i % n], x, 3, x + 9, 1, 0, y, 1);
    sum += sin(cblas_ddot(3, y, 1, x + i % 4, 2)) / 400;
  }
  return sum;
}

int main(void) {
  double x[12];
  for (int i = 0; i < 12; ++i)
    x[i] = sin(i * i);
  return CHECK(f, x);
}
