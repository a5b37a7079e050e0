// Copies of run-time length within a struct's array, and between it and the struct's pointer.
//
// RUN: %check %s
#include "check.h"

static double shifted(const double *x, int n) {
  struct {
    double a[4];
    int k;
  } b = {{x[0], x[1], x[2], 1}, n};
  memmove(b.a + 1, b.a, n * sizeof(double));
  return b.a[1] * b.a[3] * b.k;
}

static double pointed(const double *x, int n) {
  double other[4] = {0};
  struct {
    double a[4];
    double *p;
  } b = {{x[0], x[1], x[2], 1}, other};
  memcpy(b.p, b.a, n * sizeof(double));
  b.p[0] *= b.p[2];
  memcpy(b.a, b.p, n * sizeof(double));
  return b.a[0] * b.a[1];
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4};
  return CHECK(shifted, x) | CHECK(pointed, x);
}
