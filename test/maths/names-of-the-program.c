// A program's own function is not taken for the library's because of its name.
// RUN: %check %s -fno-builtin
// RUN: %refuse %s -fno-builtin -DELSEWHERE

double __fwddiff(void *, ...);

#ifdef ELSEWHERE
// These are libdevice's name, a suffix for another type, and a name that libraries disagree on.
double normcdf(double), logl(double), gamma(double);
static double f(double x) { return normcdf(x) + logl(x) + gamma(x); }
// CHECK-DAG: error: {{.*}}'normcdf'
// CHECK-DAG: error: {{.*}}'logl'
// CHECK-DAG: error: {{.*}}'gamma'
int main(void) { return __fwddiff(f, 1.0, 1.0); }
#else
double j0(double);
static double j1(double x) { return 5 * x; }
// The derivative of j0 is minus the library's j1, which is 0.44005 at 1.
static double f(double x) { return j0(x) + j1(x); }
int main(void) { return !(__builtin_fabs(__fwddiff(f, 1.0, 1.0) - (5 - 0.44005)) < 1e-5); }
#endif
