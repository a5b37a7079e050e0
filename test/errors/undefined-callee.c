// An active value goes into a function that has only a declaration.
//
// RUN: %refuse %s
#include "check.h"

double vendor_viscosity(double temperature);

double f(const double *x, int n) {
  const double temperature = 300 + x[0];
  // CHECK: :[[@LINE+1]]:{{.*}}error: {{.*}}vendor_viscosity
  const double viscosity = vendor_viscosity(temperature);
  return viscosity * x[n - 1];
}

int main(void) {
  double x[2] = {0.3, 1.1}, gradient[2] = {0};
  AUTODIFF(f, ad_dup, x, gradient, ad_const, 2);
  return gradient[0] == 0;
}
