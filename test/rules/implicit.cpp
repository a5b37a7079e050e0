// A solution's derivative comes from its equation. Bisection itself has a derivative of zero.
//
// RUN: %check %s -Werror -O0
// RUN: %check %s -Werror -O2
// RUN: %clangxx -O1 -DMISTAKES %s -o %t
// RUN: not --crash %t captures 2>&1 | FileCheck %s --check-prefix=CAPTURES
// RUN: not --crash %t two words 2>&1 | FileCheck %s --check-prefix=GROWS
#include "expect.h"
#include <adpass/adpass.hpp>

using Vector = std::vector<double>;
using Pair = std::array<double, 2>;

template <class F> double bisect(const F &f, double low, double high) {
  for (int i = 0; i < 60; ++i)
    (f((low + high) / 2) < 0 ? low : high) = (low + high) / 2;
  return low;
}

double cube_root(double p) {
  const auto residual = [&](double x) { return x * x * x - p; };
  return ad::implicit(residual, [&] { return bisect(residual, 0, 10); });
}

// The first pivot is zero.
Pair crossing(const Pair &p) {
  const auto residual = [&](const Pair &x) { return Pair{x[1] - p[0], x[0] * x[1] - p[1]}; };
  return ad::implicit(residual, [&] { return Pair{p[1] / p[0], p[0]}; });
}

Vector euler(const Vector &next, const Vector &now, double rate) {
  Vector image(now);
  for (size_t i = 0; i < now.size(); ++i)
    image[i] -= 0.1 * rate * next[i] * next[(i + 1) % now.size()];
  return image;
}

enum class Way { Unrolled, Dense, Iterated };

// Backward Euler, whose state is overwritten at each step.
template <Way How> double decay(Vector u, double rate) {
  for (int t = 0; t < 3; ++t) {
    const auto solve = [&] {
      Vector x = u;
      for (int k = 0; k < 60; ++k)
        x = euler(x, u, rate);
      return x;
    };
    const auto residual = [&](const Vector &x) {
      Vector r = euler(x, u, rate);
      for (size_t i = 0; i < r.size(); ++i)
        r[i] -= x[i];
      return r;
    };
    const auto step = [&](const Vector &x, const Vector &now) { return euler(x, now, rate); };
    if constexpr (How == Way::Unrolled)
      u = solve();
    else if constexpr (How == Way::Dense)
      u = ad::implicit(residual, solve);
    else
      u = ad::fixed_point(step, solve, u);
  }
  return u[0] * u[1] + u[2];
}

#ifdef MISTAKES
int main(int count, char **) {
  // CAPTURES: what the step of ad::fixed_point captures has changed
  if (count == 2)
    ad::grad(
        [](double p) {
          double rate = 0.5;
          const double y =
              ad::fixed_point([&](double x) { return rate * x + p; }, [&] { return 2 * p; });
          rate = 0.9;
          return y * rate;
        },
        0.0);
  // GROWS: doesn't contract at its solution, or too slowly; use ad::implicit
  ad::grad(
      [](double p) {
        return ad::fixed_point([&](double x) { return 2 * x - p; }, [&] { return p; });
      },
      1.0);
}
#else
int main() {
  EXPECT(ad::grad(cube_root, 8.0), 1.0 / 12);
  EXPECT(ad::jvp(cube_root, 8.0, 2.0).derivative, 1.0 / 6);
  EXPECT(ad::hessian(cube_root, 8.0), -2.0 / 9 / 32);
  EXPECT(ad::grad([](double p) { return ad::hessian(cube_root, p); }, 8.0), 10.0 / 27 / 256);

  const auto jacobian = ad::jacobian(crossing, Pair{2, 6});
  EXPECT(jacobian[0][0], -1.5);
  EXPECT(jacobian[0][1], 0.5);
  EXPECT(jacobian[1][0], 1);
  EXPECT(jacobian[1][1], 0);

  using Three = std::array<double, 3>;
  const auto scales = [](double p) {
    const auto step = [&](const Three &x) { return Three{p, 1e-20 * x[0], 1e20 * x[1]}; };
    return ad::fixed_point(step, [&] { return step(step(step({}))); })[2];
  };
  EXPECT(ad::jvp(scales, 2.0, 1.0).derivative, 1);

  const std::tuple at{Vector{1, 2, 3}, 0.5};
  const auto [by_start, by_rate] = ad::grad(decay<Way::Unrolled>, at);
  const auto dense = ad::grad(decay<Way::Dense>, at), iterated = ad::grad(decay<Way::Iterated>, at);
  for (const auto &[start, rate] : {dense, iterated}) {
    EXPECT(rate, by_rate);
    for (size_t i = 0; i < 3; ++i)
      EXPECT(start[i], by_start[i]);
  }
  const auto both = [](const Pair &p) { return Pair{decay<Way::Iterated>({p[0], 2, 3}, p[1]), 0}; };
  const auto row = ad::jacobian(both, Pair{1, 0.5})[0];
  EXPECT(row[0], by_start[0]);
  EXPECT(row[1], by_rate);
  return failures;
}
#endif
