// The function to differentiate is a pointer that only some other source file sets.
//
// RUN: %refuse %s
#include "check.h"

extern double (*objective)(const double *x, int n);

int main(void) {
  double x[2] = {0.3, 1.1}, gradient[2] = {0};
  // CHECK: :[[@LINE+1]]:{{.*}}error: {{.*}}{{objective|pointer|known}}
  AUTODIFF(objective, ad_dup, x, gradient, ad_const, 2);
  return gradient[0] == 0;
}
