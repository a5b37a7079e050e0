// A longjmp leaves active code in reverse mode. It shares a line with its setjmp, so that the
// message may point at either.
//
// RUN: %refuse %s
#include "check.h"
#include <setjmp.h>

double f(const double *x, int n) {
  jmp_buf again;
  volatile double step = x[0];
  // clang-format off
  // CHECK: :[[@LINE+1]]:{{.*}}error: {{.*}}{{setjmp|longjmp}}
  if (setjmp(again) < 8 && (step *= sin(x[n - 1])) > 0.5) longjmp(again, 1);
  // clang-format on
  return step * step;
}

int main(void) {
  double x[2] = {1.3, 0.9}, gradient[2] = {0};
  AUTODIFF(f, ad_dup, x, gradient, ad_const, 2);
  return gradient[0] == 0;
}
