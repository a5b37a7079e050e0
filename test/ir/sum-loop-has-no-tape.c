// The trips of a loop that only builds a sum are recomputed, so nothing is stored.
//
// RUN: %each_level %clang %level -S -emit-llvm %s -o - | \
// RUN:   FileCheck %s --implicit-check-not=__adpass_tape --implicit-check-not=@malloc
//
// CHECK: define {{.*}} @energy_gradient(
extern int ad_const, ad_dup;
void __autodiff(void *, ...);

static double energy(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += x[i] * x[i] * x[i];
  return sum;
}

void energy_gradient(const double *restrict x, double *restrict gradient, int n) {
  __autodiff((void *)energy, ad_dup, x, gradient, ad_const, n);
}
