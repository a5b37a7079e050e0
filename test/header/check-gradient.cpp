// The checker passes right gradients at any scale, and names the entry of a wrong one.
//
// RUN: %check %s -O1
#include "expect.h"
#include <adpass/adpass.hpp>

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
  EXPECT(ad::check_gradient([](double t) { return std::sqrt(t); }, -1.0).ok, false);
  EXPECT(ad::check_gradient([](double t) { return 1e20 + t; }, 1.0).unchecked, 1);
  EXPECT(ad::check_gradient([](const Vector &) { return 1.0; }, Vector{}).ok, true);
  return failures;
}
