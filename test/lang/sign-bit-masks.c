// Absolute value, negation and copysign written as integer operations on the sign bit.
//
// RUN: %check %s -O0 -fno-strict-aliasing
// RUN: %check %s -O2 -fno-strict-aliasing
#include "check.h"
#include <stdint.h>

#define SIGN (UINT64_C(1) << 63)

static double magnitude(double value) {
  *(uint64_t *)&value &= ~SIGN;
  return value;
}

static double negated(double value) {
  union {
    double real;
    uint64_t bits;
  } view = {value};
  view.bits ^= SIGN;
  return view.real;
}

static double with_sign(double value, double sign) {
  uint64_t a, b;
  memcpy(&a, &value, sizeof a);
  memcpy(&b, &sign, sizeof b);
  a = (a & ~SIGN) | (b & SIGN);
  memcpy(&value, &a, sizeof a);
  return value;
}

double f(const double *x, int n) {
  double total = 0;
  for (int i = 0; i + 1 < n; ++i)
    total += sqrt(magnitude(x[i])) * negated(x[i + 1]) + with_sign(sin(x[i]), x[i + 1]);
  return total;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, -0.9, 0.6};
  return CHECK(f, x);
}
