// Callees that are not inlined overwrite values, and an index, that the caller has already used.
//
// RUN: %check %s
#include "check.h"

__attribute__((noinline)) static double normalise(double *v, int n) {
  double length = 0;
  for (int i = 0; i < n; ++i)
    length += v[i] * v[i];
  length = sqrt(length);
  for (int i = 0; i < n; ++i)
    v[i] /= length;
  return length;
}

__attribute__((noinline)) static void perturb(double *v, int n, int *cursor, double amount) {
  v[*cursor] += amount * v[*cursor];
  *cursor = (*cursor + 3) % n;
}

double f(const double *x, int n) {
  double v[8], total = 0;
  int cursor = 0;
  for (int i = 0; i < n; ++i)
    v[i] = x[i];
  for (int pass = 0; pass < 3; ++pass) {
    total += v[cursor] * v[1];
    perturb(v, n, &cursor, normalise(v, n));
  }
  return total + v[0];
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(f, x);
}
