// The shadow of a pointer is given as a double.
//
// RUN: %refuse %s
#include "check.h"

double f(const double *x, int n) { return x[0] * x[n - 1]; }

int main(void) {
  double x[2] = {0.3, 1.1};
  // CHECK: :[[@LINE+1]]:{{.*}}error: {{.*}}shadow
  const double slope = FWDDIFF(f, ad_dup, x, 1.0, ad_const, 2);
  return slope == 0;
}
