// The request passes one argument more than f takes.
//
// RUN: %refuse %s
#include "check.h"

double f(const double *x, int n) { return x[0] * x[n - 1]; }

int main(void) {
  double x[2] = {0.3, 1.1}, gradient[2] = {0};
  // CHECK: :[[@LINE+1]]:{{.*}}error: {{.*}}{{argument|parameter}}
  AUTODIFF(f, ad_dup, x, gradient, ad_const, 2, ad_const, 0.5);
  return gradient[0] == 0;
}
