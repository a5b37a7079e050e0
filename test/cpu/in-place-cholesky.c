// A Cholesky factorisation that overwrites its matrix, in triangular loops three deep.
//
// RUN: %check %s
#include "check.h"

enum { MAX = 8 };

double f(const double *x, int n) {
  double a[MAX][MAX];
  for (int i = 0; i < n; ++i)
    for (int j = 0; j <= i; ++j)
      a[i][j] = exp(-(x[i] - x[j]) * (x[i] - x[j])) + (i == j);

  double log_determinant = 0;
  for (int k = 0; k < n; ++k) {
    a[k][k] = sqrt(a[k][k]);
    for (int i = k + 1; i < n; ++i)
      a[i][k] /= a[k][k];
    for (int j = k + 1; j < n; ++j)
      for (int i = j; i < n; ++i)
        a[i][j] -= a[i][k] * a[j][k];
    log_determinant += 2 * log(a[k][k]);
  }
  return log_determinant;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9, 1.8};
  return CHECK(f, x);
}
