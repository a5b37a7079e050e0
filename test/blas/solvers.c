// Whole solvers, in which factors are constant, operands are overwritten or the same, and outputs
// start as garbage.
// REQUIRES: blas
// RUN: %check %s -llapacke %blas
#include "check.h"
#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>

enum { N = 12 };

static void fill(double *a, double *b, const double *x) {
  for (int i = 0; i < N; ++i) {
    b[i] = x[i];
    for (int j = 0; j < N; ++j)
      a[i * N + j] = exp(-x[0] * (i - j) * (i - j)) + (i == j) * (1 + x[i] * x[i]);
  }
}

static double conjugate_gradients(const double *x, int n) {
  double a[N * N], r[N], p[N], u[N] = {0}, *q = malloc(n * sizeof *q);
  fill(a, r, x);
  cblas_dcopy(n, r, 1, p, 1);
  for (int step = 0; step < 4; ++step) {
    const double old = cblas_ddot(n, r, 1, r, 1);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, n, n, 1, a, n, p, 1, 0, q, 1);
    const double alpha = old / cblas_ddot(n, p, 1, q, 1);
    cblas_daxpy(n, alpha, p, 1, u, 1);
    cblas_daxpy(n, -alpha, q, 1, r, 1);
    cblas_dscal(n, cblas_ddot(n, r, 1, r, 1) / old, p, 1);
    cblas_daxpy(n, 1, r, 1, p, 1);
    a[0] += step == 1 ? x[1] : 0;
  }
  free(q);
  return cblas_dnrm2(n, u, 1);
}

static double likelihood(const double *x, int n) {
  double a[N * N], b[N], sum = 0;
  fill(a, b, x);
  if (LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', n, a, n) ||
      LAPACKE_dpotrs(LAPACK_COL_MAJOR, 'L', n, 1, a, n, b, n))
    return 0;
  for (int i = 0; i < n; ++i)
    sum += log(a[i * n + i]);
  return sum + cblas_ddot(n, x, 1, b, 1) / 2;
}

static double constant_matrix(const double *x, int n) {
  double a[N * N], b[N];
  int pivots[N];
  for (int i = 0; i < N * N; ++i)
    a[i] = cos(i * i);
  memcpy(b, x, sizeof b);
  LAPACKE_dgetrf(LAPACK_ROW_MAJOR, n, n, a, n, pivots);
  LAPACKE_dgetrs(LAPACK_ROW_MAJOR, 'N', n, 1, a, n, pivots, b, 1);
  pivots[0] = n;
  return cblas_dnrm2(n, b, 1);
}

static double singular(const double *x, int n) {
  double a[4] = {0, x[0], 0, x[1]};
  int pivots[2];
  return LAPACKE_dgetrf(LAPACK_ROW_MAJOR, 2, 2, a, 2, pivots) ? x[0] * x[n - 1] : a[3];
}

int main(void) {
  double x[N];
  for (int i = 0; i < N; ++i)
    x[i] = 0.6 + 0.4 * sin(i);
  return CHECK(conjugate_gradients, x) | CHECK(likelihood, x) | CHECK(constant_matrix, x) |
         CHECK(singular, x);
}
