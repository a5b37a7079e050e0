// Requests whose declaration or arguments can't be matched with the function, and a function that
// only shares its name with one from CUDA's maths library.
//
// RUN: %refuse %s
#include <tuple>

extern int ad_const;
template <class Result, class... Args> Result __autodiff(Args...);
template <class Result, class... Args> Result __autodiff_forwarding(void *, Args &&...);
extern "C" double __fwddiff(void *, ...);

static double product(double a, double b) { return a * b; }
static float float_product(float a, float b) { return a * b; }
static double square(double *x) { return *x * *x; }

// CHECK-DAG: error: {{.*}}'__fwddiff' has no address
double (*forward)(void *, ...) = __fwddiff;

// CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}return type doesn't match
long as_integer() { return __autodiff<long>(float_product, 2.f, 3.f); }

// CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}std::tuple doesn't keep its members in order
auto as_tuple() { return __autodiff<std::tuple<double, double>>(product, 2.0, 5.0); }

// CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}takes its arguments by reference
void by_reference(double *x, double *dx) { __autodiff_forwarding<void>((void *)square, x, dx); }

struct Empty {};
static double after_empty(Empty, double x) { return x * x; }
// CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}takes an empty struct{{.*}}mark every argument
double half_marked() { return __autodiff<double>(after_empty, ad_const, Empty{}, 3.0); }

struct Counted {
  int count;
  float value;
};
static Counted doubled(float *x) { return {1, 2 * *x}; }
// CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}returns a struct{{.*}}reverse mode can't seed
void unseeded(float *x, float *dx) { __autodiff<void>(doubled, x, dx); }

extern "C" double saturate(double);
// CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}'saturate', which has no body
static double response(double x) { return saturate(x); }
double response_slope(double x) { return __autodiff<double>(response, x); }
