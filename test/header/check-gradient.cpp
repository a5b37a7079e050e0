// The checker passes right gradients at any scale, and names the entry of a wrong one.
//
// RUN: %check %s -O1
// RUN: %check %s -O2 -ffast-math -Werror
#include <adpass/adpass.hpp>

// The header leaves the names of <math.h> to the program.
#ifdef M_PI
#error
#endif
#include "expect.h"

using Vector = std::vector<double>;

double cube(double x) { return x * x * x; }
AD_RULE(cube, [](double x, double dx) { return std::pair{cube(x), 3.001 * x * x * dx}; });

int main() {
  const auto scales = [](const Vector &x) {
    return std::log(x[0]) + std::sin(300 * x[1]) + std::exp(x[2]) + 1e-9 * x[3] + x[4] * x[4];
  };
  const ad::gradient_check right = ad::check_gradient(scales, Vector{1e-12, 2, 1e-30, 1e9, 0});
  EXPECT(right.ok, true);
  EXPECT(right.unchecked, 0);
  EXPECT(ad::check_gradient([](float a, float b) { return a * std::exp(b); }, 3.F, .5F).ok, true);

  const auto hard = [](const Vector &x) {
    return std::sin(2 * M_PI * x[0]) + x[1] - std::floor(x[1]);
  };
  EXPECT(ad::check_gradient(hard, Vector{365.1, 300.5}).ok, true);
  EXPECT(ad::check_gradient([](double t) { return std::log(1 + std::exp(t)); }, -30.0).ok, true);
  EXPECT(ad::check_gradient([](double t) { return std::sqrt(t * t + 1) - t; }, 1e4).ok, true);

  const double x[3] = {1, 2, 3};
  const auto wrong =
      ad::check_gradient([](const double *p) { return p[0] + cube(p[1]) * p[2]; }, x, 3);
  EXPECT(bool(wrong), false);
  EXPECT(wrong.index, 1);
  EXPECT(wrong.error, 0.001 / 3.001);
  EXPECT(wrong.message() == "WRONG: the worst entry, 1, is 36.012 and a finite difference gives 36",
         true);

  EXPECT(
      ad::check_gradient([](double t) { return t * ad::stop_gradient(t); }, 2.0).finite_difference,
      4);
#ifndef __FAST_MATH__
  EXPECT(ad::check_gradient([](double t) { return std::sqrt(t); }, -1.0).ok, false);
  EXPECT(ad::check_gradient([](double t) { return 1e20 + t; }, 1.0).unchecked, 1);
#endif
  EXPECT(ad::check_gradient([](const Vector &) { return 1.0; }, Vector{}).ok, true);
  return failures;
}
