// With ad_join, a tangent is a label: here a set of inputs, one bit for each.
// RUN: %check %s
#include "expect.h"
#include <string.h>
void __autodiff(void *, ...);
void __fwddiff(void *, ...);
extern int ad_join;

typedef union {
  double number;
  unsigned long long label;
} Tangent;

static unsigned either(unsigned a, unsigned b) { return a | b; }

static double energy(const double *x, int n) {
  double copy[4];
  memcpy(copy, x, n * sizeof *x);
  return copy[0] * copy[1] * copy[1] + (float)fmax(copy[2] * copy[3], 1) + copy[n - 1];
}

static void gradient(const double *x, double *g, int n) { __autodiff((void *)energy, x, g, n); }

int main(int count, char **words) {
  // Every second derivative happens to be zero here.
  double x[4] = {0}, g[4] = {0};
  Tangent inputs[4], rows[4];
  for (int i = 0; i < 4; ++i)
    inputs[i].label = 1U << i, rows[i].label = 0;
  __fwddiff((void *)gradient, ad_join, either, x, inputs, g, rows, count + 3);
  EXPECT(rows[0].label, 2);
  EXPECT(rows[1].label, 1 | 2);
  EXPECT(rows[2].label, 8);
  EXPECT(rows[3].label, 4);
  return failures;
}
