// A rule that can't be right, and a name that only Enzyme has, are reported.
//
// RUN: %refuse %s -x c++ -std=c++17 -I%S/../../runtime/include
#include <adpass/adpass.h>
#include <adpass/adpass.hpp>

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
