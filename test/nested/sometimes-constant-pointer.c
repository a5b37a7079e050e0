// An inner request never writes to constant memory, and the outer one knows that.
// RUN: %check %s -Werror
#include "expect.h"
void __autodiff(void *, ...);
void __fwddiff(void *, ...);

double table[2] = {5, 7};

static double sum(const double *x, const double *data, int n) {
  double total = 0;
  for (int i = 0; i < n; ++i) {
    const double *from = i % 3 == 0 ? x : i % 3 == 1 ? data : table;
    total += from[i % 2] * x[0] * x[0];
  }
  return total;
}

static void gradient(const double *x, double *g, const double *data, int n) {
  __autodiff((void *)sum, x, g, ad_const, data, n);
}

int main(int count, char **words) {
  // The sum is (x0 + data1 + table0 + x1) x0^2.
  double x[2] = {2, 3}, data[2] = {11, 13}, v[2] = {1, 0}, g[2] = {0}, forward[2] = {0},
         reverse[2] = {0};
  __fwddiff((void *)gradient, x, v, g, forward, ad_const, data, count + 3);
  __autodiff((void *)gradient, x, reverse, g, v, ad_const, data, count + 3);
  EXPECT(forward[0], 54);
  EXPECT(forward[1], 4);
  EXPECT(reverse[0], 54);
  EXPECT(reverse[1], 4);
  EXPECT(data[1] + table[0], 18);
  return failures;
}
