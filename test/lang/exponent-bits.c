// Bit tricks that leave a fraction whole: on arrays in place, through vector masks, and on the
// exponent. Adding and taking away 2^52 rounds.
//
// RUN: %check %s -fno-strict-aliasing -DNESTED
#include "check.h"
#include <stdint.h>

typedef double Doubles __attribute__((vector_size(16)));
typedef int64_t Masks __attribute__((vector_size(16)));

static uint64_t bits(double x) { return *(uint64_t *)&x; }
static double number(uint64_t b) { return *(double *)&b; }

static double logarithm(double x) {
  const int exponent = (int)(bits(x) >> 52) - 1023;
  return exponent * M_LN2 + log(number((bits(x) & ~(0x7ffULL << 52)) | bits(1)));
}

static double exponential(double x) {
  const double whole = (x / M_LN2 + 0x1.8p52) - 0x1.8p52;
  return number(bits(exp(x - whole * M_LN2)) + ((uint64_t)(int64_t)whole << 52));
}

static double f(const double *x, int n) {
  double flipped[8], total = 0;
  memcpy(flipped, x, n * sizeof *x);
  for (int i = 0; i < n; i += 2)
    ((uint64_t *)flipped)[i] ^= 1ULL << 63;
  for (int i = 0; i + 1 < n; ++i) {
    const Doubles a = {flipped[i], x[i]}, b = {x[i + 1], 0.25};
    const Masks less = a < b;
    const Doubles least = (Doubles)((less & (Masks)a) | (~less & (Masks)b));
    total += least[0] * least[1] * (1 - 2 * (int)(bits(x[i]) >> 63));
    total += logarithm(1e200 * x[i] * x[i]) + exponential(2 * x[i]);
  }
  return total;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9, 0.6};
  return CHECK(f, x);
}
