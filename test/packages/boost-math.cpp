// Boost.Math, unchanged: adaptive Gauss-Kronrod and tanh-sinh quadrature, and two root finders.
//
// REQUIRES: boost
// RUN: %check %s -O2
#include "check.h"
#include <boost/math/quadrature/gauss_kronrod.hpp>
#include <boost/math/quadrature/trapezoidal.hpp>
#include <boost/math/tools/roots.hpp>

namespace math = boost::math;

static double integrals(const double *x, int) {
  auto bell = [x](double t) { return exp(-x[0] * t * t) * cos(x[1] * t); };
  auto periodic = [x](double t) { return 1 / (1 + x[0] + x[1] * x[1] * cos(t)); };
  return math::quadrature::gauss_kronrod<double, 15>::integrate(bell, 0.0, 4 * x[2], 10, 1e-13) *
         math::quadrature::trapezoidal(periodic, 0.0, 2 * M_PI, 1e-13);
}

static double roots(const double *x, int) {
  auto kepler = [x](double e) { return std::pair(e - x[1] * sin(e) - x[0], 1 - x[1] * cos(e)); };
  const double anomaly = math::tools::newton_raphson_iterate(kepler, 1.0, 0.0, 4.0, 52);
  boost::uintmax_t steps = 60;
  const auto [low, high] =
      math::tools::toms748_solve([&](double t) { return t * exp(x[2] * t) - anomaly; }, 0.0, 3.0,
                                 math::tools::eps_tolerance<double>(50), steps);
  return (low + high) / 2;
}

int main() {
  const double x[] = {1.2, 0.7, 1.1};
  return CHECK(integrals, x) | CHECK(roots, x);
}
