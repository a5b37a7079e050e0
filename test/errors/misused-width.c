// RUN: %refuse %s
void __autodiff(void *, ...);
extern int ad_width, ad_dupv, ad_join;

double f(const double *x, double y) { return *x * y; }
unsigned either(unsigned a, unsigned b) { return a | b; }

void requests(double *x, double *dx, int n) {
  // CHECK: [[#@LINE+1]]:{{.*}} ad_width must be followed by a constant from 1 to 256
  __autodiff((void *)f, ad_width, n, x, dx, 1.0);
  // CHECK: [[#@LINE+1]]:{{.*}} shadow 2 of argument 1 of 'f' has the wrong type
  __autodiff((void *)f, ad_width, 2, x, dx, 1.0);
  // CHECK: [[#@LINE+1]]:{{.*}} must be followed by a stride in bytes
  __autodiff((void *)f, ad_width, 2, ad_dupv, x, dx, 1.0);
  // CHECK: [[#@LINE+1]]:{{.*}} one seed for all 3 directions, or one for each
  __autodiff((void *)f, ad_width, 3, ad_dupv, 8, x, dx, 1.0, 1.0, 1.0);
  // CHECK: [[#@LINE+1]]:{{.*}} ad_join is for forward mode
  __autodiff((void *)f, ad_join, either, x, dx, 1.0);
}
