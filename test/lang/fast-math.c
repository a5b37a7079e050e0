// Fast-math rewrites: vectorised sums and maxima, reciprocals, powers of ten, paired sin and cos.
//
// RUN: %check %s -O0 -ffast-math
// RUN: %check %s -O2 -ffast-math
#include "check.h"

double f(const double *x, int n) {
  double level[64], loudest = 0, re = 0, im = 0, power = 0;
  const int count = 16 * n;
  for (int i = 0; i < count; ++i)
    level[i] = pow(10, x[i % n] * (i + 1) / 100);
  for (int i = 0; i < count; ++i)
    loudest = fmax(loudest, level[i]);
  for (int i = 0; i < count; ++i)
    power += pow(level[i] / loudest, 3);
  for (int i = 0; i < n; ++i) {
    re += level[i] * cos(x[i]);
    im += level[i] * sin(x[i]);
  }
  return power + 1 / sqrt(re * re + im * im);
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(f, x);
}
