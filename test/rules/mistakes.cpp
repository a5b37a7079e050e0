// A rule that can't be right, and a name that only Enzyme has, are reported.
//
// RUN: %refuse %s -std=c++17 -I%S/../../runtime/include
#include <adpass/adpass.h>
#include <adpass/adpass.hpp>
#include <cmath>

double lone(double x) { return x; }
// CHECK-DAG: error: ADPass: '__ad_register_gradient_lone' must hold a function, its augmented form
void *__ad_register_gradient_lone[] = {(void *)lone, (void *)lone};

double misfit(double x) { return x; }
AD_FORWARD_RULE(misfit, lone);
// CHECK-DAG: error: ADPass: the rule for 'misfit(double)' doesn't fit: 'lone(double)' must take
double use_misfit() { return __fwddiff((void *)misfit, 1.0, 1.0); }
// CHECK-DAG: warning: ADPass: 'misfit(double)' has a rule for forward mode only
double other_mode() { return __autodiff((void *)misfit, 1.0); }

double curved(double x) { return x; }
// CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} warning: ADPass: this rule may not be linear
AD_RULE(curved, [](double x, double dx) { return std::pair{x, dx * dx}; });
double use_curved() { return ad::grad(curved, 1.0); }

double forgetful(double x) { return x * x; }
AD_RULE(forgetful, [](double x, double) { return std::pair{x * x, 2 * x}; });
// CHECK-DAG: warning: ADPass: this rule returns a tangent that doesn't come from its tangents
double use_forgetful() { return ad::grad(forgetful, 1.0); }

void square(double *x) { *x *= *x; }
void square_augmented(double *x, double *) { square(x); }
void square_reverse(double *x, double *dx) { *dx *= 2 * *x; }
AD_REVERSE_RULE(square, square_augmented, square_reverse);
double overwritten(double x) {
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} reads memory that may have changed by then
  square(&x);
  x = 3 * x;
  return x;
}
double use_overwritten() { return __autodiff((void *)overwritten, 2.0); }

double gain;
double amplify(double x) { return gain * x; }
double amplify_reverse(double, double seed) { return gain * seed; }
AD_REVERSE_RULE(amplify, amplify, amplify_reverse);
double through_global(double x) {
  gain = x;
  // CHECK-DAG: mistakes.cpp:[[@LINE+2]]:{{.*}} has no derivative for the variable 'gain'
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} reads memory that may have changed by then
  const double y = amplify(x);
  gain = 0;
  return y;
}
double use_global() { return __autodiff((void *)through_global, 2.0); }

using Vector = std::vector<double>;
double head(const Vector &v) { return v[0] * v[0]; }
double head_augmented(const Vector &v, Vector &) { return head(v); }
void head_reverse(const Vector &v, Vector &dv, double seed) { dv[0] += 2 * v[0] * seed; }
AD_REVERSE_RULE(head, head_augmented, head_reverse);
double within_vector(double x) {
  Vector v{x};
  // CHECK-DAG: mistakes.cpp:[[@LINE+1]]:{{.*}} reads memory that may have changed by then
  const double y = head(v);
  v[0] = y;
  return y;
}
double use_vector() { return __autodiff((void *)within_vector, 2.0); }

// CHECK-DAG: warning: ADPass: the reverse rule for 'head({{.*}} may have changed by then
void *split_caller(Vector *v, Vector *dv) { return __ad_augmentfwd((void *)head, v, dv); }
// CHECK-DAG: error: ADPass: split mode can't follow an active value through the variable 'gain'
double remember(double x) { return gain = x, std::sin(gain) * head({}) * gain; }
void *split_global() { return __ad_augmentfwd((void *)remember, 1.0); }
// CHECK-DAG: error: ADPass: split mode can't be differentiated
void first_half(double *x, void **tape) { *tape = __ad_augmentfwd((void *)lone, *x); }
void split_nested(double *x, void **tape) {
  __fwddiff((void *)first_half, x, x + 1, ad_const, tape);
}

// CHECK-DAG: error: ADPass: the rule for 'square(double*)' may overwrite its inputs
void two_directions(double *x) { __autodiff((void *)square, ad_width, 2, x, x + 1, x + 2); }

double local_mark(double x) {
  // CHECK-DAG: error: ADPass: the annotation 'ad_inactive' is for functions and globals
  AD_INACTIVE const double y = x;
  return y;
}
double use_local_mark() { return __autodiff((void *)local_mark, 2.0); }

// CHECK-DAG: gives a second rule to one function
AD_FORWARD_RULE(misfit, curved);

double settled(double p) {
  return ad::fixed_point([&](double x) { return x / 2 + p; }, [&] { return 2 * p; });
}
// CHECK-DAG: error: ADPass: 'ad::detail::derivative_of_fixed_point()' can't be differentiated
double second_order() { return ad::hessian(settled, 1.0); }

double __enzyme_fwdsplit(void *, ...);
extern int enzyme_nofree;
// CHECK-DAG: error: ADPass: '__enzyme_fwdsplit{{.*}}' is not supported; use __enzyme_fwddiff
double split_forward() { return __enzyme_fwdsplit((void *)lone, 1.0, 1.0); }
// CHECK-DAG: error: ADPass: 'enzyme_nofree' is not supported
double keep_tape(void *tape) { return __ad_reverse((void *)lone, enzyme_nofree, 1.0, tape); }
