// Memory that is marked ad_const drops the derivative of what passes through it. That gets a
// warning where the value is read back, and none if it is only written.
//
// RUN: %each_level %clang %level -g -fno-caret-diagnostics -S -o /dev/null %s 2>&1 | \
// RUN:   FileCheck %s --implicit-check-not=warning:
extern int ad_const, ad_out;
double __autodiff(void *, ...);

static double through_scratch(double x, double *scratch, int n) {
  for (int i = 0; i < n; ++i)
    scratch[i] = x * i;
  // CHECK: :[[@LINE+1]]:{{.*}}warning: {{.*}}written through an ad_const pointer and read back
  return x * scratch[n / 2];
}

static double logged(double x, double *history) {
  *history = x;
  return x * x;
}

double slopes(double x, double *scratch, int n) {
  return __autodiff((void *)through_scratch, ad_out, x, ad_const, scratch, ad_const, n) +
         __autodiff((void *)logged, ad_out, x, ad_const, scratch);
}
