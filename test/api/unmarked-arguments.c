// Unmarked arguments: floats are active, integers are constant, and a pointer takes a shadow.
//
// RUN: %check %s
#include "expect.h"
double __autodiff(void *, ...);
double __fwddiff(void *, ...);

double f(double a, int k, const double *p) { return a * a * p[k]; }

int main(void) {
  double p[2] = {5, 7}, dp[2] = {100, 100}, tangent[2] = {0, 2};
  EXPECT(__autodiff((void *)f, 3.0, 1, p, dp), 42);
  EXPECT(dp[0], 100);
  EXPECT(dp[1], 109);
  EXPECT(__fwddiff((void *)f, 3.0, 1.0, 1, p, tangent), 60);
  return failures;
}
