// A request inside a differentiated function is refused, whichever comes first in the file, and
// even if its arguments are constants.
//
// RUN: %refuse %s
double __autodiff(void *, ...);
double __fwddiff(void *, ...);

static double cube(double x) { return x * x * x; }

// CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}requests can't be nested
double slope(double x) { return __fwddiff((void *)cube, x, 1.0); }
double curvature(double x) { return __autodiff((void *)slope, x); }

double scaled(double x);
double scaled_slope(double x) { return __autodiff((void *)scaled, x); }
// CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}requests can't be nested
double scaled(double x) { return x * __autodiff((void *)cube, 3.0); }
