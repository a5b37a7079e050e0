// The request leaves out the last argument of f.
//
// RUN: %refuse %s
#include "check.h"

double f(const double *x, int n) { return x[0] * x[n - 1]; }

int main(void) {
  double x[2] = {0.3, 1.1}, gradient[2] = {0};
  // CHECK: :[[@LINE+1]]:{{.*}}error: {{.*}}{{argument|parameter}}
  AUTODIFF(f, ad_dup, x, gradient);
  return gradient[0] == 0;
}
