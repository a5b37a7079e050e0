// Each misuse gives one error, which says what to write instead.
//
// RUN: not %clangxx -fsyntax-only -fno-caret-diagnostics -DMISUSE %s 2>&1 | \
// RUN:   FileCheck %s --implicit-check-not=error:
#include <adpass/adpass.hpp>

using Vector = std::vector<double>;

struct Window {
  std::span<double> x;
};
static_assert(!ad::detail::shape<Window>::valid, "it would be copied without its numbers");

double square(double);
double at_time(const double *x, double time);
Vector field(const Vector &);
double energy(const Vector &);
double sum(const double *x, int n);
void residual(const double *x, double *y);

#ifdef MISUSE
void misuse(Vector x, double *p, const double *fixed) {
  // CHECK: error: {{.*}}give the point after the function
  // CHECK: misuse.cpp:[[@LINE+1]]:{{.*}}requested here
  ad::grad(square);
  // CHECK: error: {{.*}}a point must be a floating-point number (2.0, not 2)
  double slope = ad::grad(square, 2);
  // CHECK: error: {{.*}}the function can't be called with this point
  auto g = ad::grad(at_time, x);
  // CHECK: error: {{.*}}the function must return a floating-point number
  double entry = ad::jacobian([](double t) { return t > 0; }, 1.0)[0][0];
  // CHECK: error: {{.*}}a gradient or Hessian needs a function that returns one
  auto [value, gradient] = ad::value_and_grad(field, x);
  // CHECK: error: {{.*}}take one point and one direction
  ad::jvp(square, 1.0);
  // CHECK: error: {{.*}}the direction must be floating-point, with the shape of the point
  Vector hv = ad::hvp(energy, x, 1.0);
  // CHECK: error: {{.*}}the weights must be floating-point, with the shape of the result
  ad::vjp(square, 1.0, x);
  // CHECK: error: {{.*}}with pointers, all to one floating-point type and outputs not const
  ad::grad(sum, p, 3, fixed);
  // CHECK: error: {{.*}}with a pointer and a size, the function must be
  ad::grad(residual, fixed, 3, p);
  // CHECK: error: {{.*}}with a pointer and two sizes, the function must be
  ad::jacobian(sum, fixed, 3, 1, p);
  // CHECK: error: {{.*}}the matching kind of plan
  ad::sparse_hessian(energy, x, ad::jacobian_plan());
}
#endif
