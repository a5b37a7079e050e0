// An active value goes through inline assembly.
//
// RUN: %refuse %s
#include "check.h"

double f(const double *x, int n) {
  double square = 0, root;
  for (int i = 0; i < n; ++i)
    square += x[i] * x[i];
  // CHECK: :[[@LINE+1]]:{{.*}}error: {{.*}}{{asm|assembly}}
  __asm__("sqrtsd %1, %0" : "=x"(root) : "x"(square));
  return root;
}

int main(void) {
  double x[2] = {0.3, 1.1}, gradient[2] = {0};
  AUTODIFF(f, ad_dup, x, gradient, ad_const, 2);
  return gradient[0] == 0;
}
