// Boost.odeint, unchanged: Dormand-Prince with adaptive steps on a vector and on an array, and
// dense output. The step sizes depend on the inputs, so the reference is a finite difference of a
// solution that is far more accurate than the tolerance.
//
// REQUIRES: boost
// RUN: %check %s -O2
#define CHECK_TOLERANCE 1e-6
#include "check.h"
#include <array>
#include <boost/numeric/odeint.hpp>
#include <vector>

namespace ode = boost::numeric::odeint;

static double predators(const double *x, int) {
  using State = std::vector<double>;
  State u{x[0], x[1]};
  double peak = 0;
  ode::integrate_adaptive(
      ode::make_controlled<ode::runge_kutta_dopri5<State>>(1e-12, 1e-12),
      [x](const State &v, State &slope, double) {
        slope[0] = x[2] * v[0] - v[0] * v[1];
        slope[1] = v[0] * v[1] - x[3] * v[1];
      },
      u, 0.0, 3.0, 0.1, [&peak](const State &v, double) { peak = v[0]; });
  return u[0] * u[1] + peak;
}

static double pendulum(const double *x, int) {
  using State = std::array<double, 2>;
  State u{x[0], x[1]};
  double energy = 0;
  ode::integrate_const(
      ode::make_dense_output(1e-12, 1e-12, ode::runge_kutta_dopri5<State>()),
      [x](const State &v, State &slope, double) {
        slope = {v[1], -x[2] * sin(v[0]) - x[3] * v[1]};
      },
      u, 0.0, 2.0, 0.5, [&energy](const State &v, double) { energy += v[1] * v[1]; });
  return energy;
}

int main() {
  const double x[] = {1.2, 0.7, 1.1, 0.4};
  return CHECK(predators, x) | CHECK(pendulum, x);
}
