// A file that declares the interface but makes no request compiles as it does without the plugin.
//
// RUN: %each_level %clang %level -c %s -o %t.with.o && \
// RUN:   %clang_plain %level -c %s -o %t.without.o && cmp %t.with.o %t.without.o
extern int ad_const, ad_dup;
void __autodiff(void *, ...);
double sin(double);

static double wave(double x) { return x * sin(x); }

double total(const double *x, int n) {
  double sum = ad_const;
  for (int i = 0; i < n; ++i)
    sum += wave(x[i]);
  return sum;
}
