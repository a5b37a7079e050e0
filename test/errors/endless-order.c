// RUN: %refuse %s
double __fwddiff(void *, ...);

// CHECK: [[#@LINE+1]]:{{.*}} error: ADPass: the function under this request makes the request again
double nth(double x, int n) { return n ? __fwddiff((void *)nth, x, 1.0, n - 1) : x * x; }
