// Active values pass through a global scalar, a file-scope array and a static local.
//
// RUN: %check %s -O0
// RUN: %check %s -O2
#include "check.h"

double temperature;
static double rate[8];

__attribute__((noinline)) static void update_rates(const double *barrier, int count) {
  for (int i = 0; i < count; ++i)
    rate[i] = exp(-barrier[i] / temperature);
}

__attribute__((noinline)) static const double *fractions(int count) {
  static double result[8];
  double sum = 0;
  for (int i = 0; i < count; ++i)
    sum += rate[i];
  for (int i = 0; i < count; ++i)
    result[i] = rate[i] / sum;
  return result;
}

double f(const double *x, int n) {
  double yield = 0;
  temperature = x[0];
  for (int stage = 0; stage < 3; ++stage) {
    update_rates(x + 1, n - 1);
    yield += fractions(n - 1)[stage] * temperature;
    temperature *= 1 + rate[stage];
  }
  return yield;
}

int main(void) {
  const double x[] = {0.8, 1.1, 0.4, 0.9};
  return CHECK(f, x);
}
