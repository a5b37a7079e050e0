// ad_dup is followed by a pointer but not by its shadow.
//
// RUN: %refuse %s
#include "check.h"

double f(const double *x, int n) { return x[0] * x[n - 1]; }

int main(void) {
  double x[2] = {0.3, 1.1};
  // CHECK: :[[@LINE+1]]:{{.*}}error: {{.*}}{{shadow|argument}}
  AUTODIFF(f, ad_dup, x, ad_const, 2);
  return 0;
}
