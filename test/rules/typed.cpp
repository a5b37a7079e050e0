// One typed rule serves both modes, several directions and higher orders. Each function's body has
// a derivative of zero, or none, so a right value shows that the rule was used.
//
// RUN: %clang_plain -c -DLIBRARY %s -o %t.o
// RUN: %check %s %t.o -Werror
#ifdef LIBRARY
double vendor_exp(double x) { return __builtin_exp(x); }
#else
#include "expect.h"
#include <adpass/adpass.hpp>
#include <span>

using Vector = std::vector<double>;
using Pair = std::array<double, 2>;

double vendor_exp(double);
AD_RULE(vendor_exp, [](double x, double dx) {
  const double y = vendor_exp(x);
  return std::pair{y, y * dx};
});

template <class T> T snap(T x, int levels) { return std::round(x * T(levels)) / T(levels); }
template <class T> ad::result<T, T> straight_through(T x, T dx, int levels) {
  return {snap(x, levels), dx};
}
AD_RULE(snap<float>, straight_through);

AD_INACTIVE Pair polar(double r, double angle) {
  return {r * std::cos(angle), r * std::sin(angle)};
}
AD_RULE(polar, [](double r, double dr, double angle, double turn) {
  const Pair p = polar(r, angle);
  return std::pair{p, Pair{p[0] / r * dr - p[1] * turn, p[1] / r * dr + p[0] * turn}};
});

AD_INACTIVE double sum_of_squares(const Vector &x) {
  double sum = 0;
  for (const double entry : x)
    sum += entry * entry;
  return sum;
}
double length(const Vector &x) { return std::sqrt(sum_of_squares(x)); }
AD_RULE(length, [](const Vector &x, const Vector &dx) {
  double dot = 0;
  for (size_t i = 0; i < x.size(); ++i)
    dot += x[i] * dx[i];
  return std::pair{length(x), dot / length(x)};
});

bool square_in_place(std::span<double> x) {
  for (double &entry : x)
    entry = ad::stop_gradient(entry * entry);
  return !x.empty();
}
AD_RULE(square_in_place, [](std::span<double> x, std::span<double> dx) {
  for (size_t i = 0; i < x.size(); ++i)
    dx[i] *= 2 * x[i];
  return square_in_place(x);
});

// A pointer has no tangent, so its part of the derivative comes from the body.
double gain(double x, const double *table) { return std::floor(x) * table[1]; }
AD_RULE(gain, [](double x, double dx, const double *table) {
  return std::pair{gain(x, table), table[1] * dx};
});

int main() {
  const auto growth = [](double x) { return vendor_exp(2 * x); };
  EXPECT(ad::grad(growth, 0.5), 2 * exp(1));
  EXPECT(ad::jvp(growth, 0.5, 3.0).derivative, 6 * exp(1));
  EXPECT(ad::hessian(growth, 0.5), 4 * exp(1));
  EXPECT(ad::grad([&](double x) { return ad::hessian(growth, x); }, 0.5), 8 * exp(1));

  const auto [level, slope] = ad::value_and_grad([](float x) { return x * snap(x, 2); }, 1.2F);
  EXPECT(level, 1.2);
  EXPECT(slope, 2.2);

  const auto jacobian = ad::jacobian(polar, 2.0, 0.5);
  EXPECT(jacobian[0][0], cos(0.5));
  EXPECT(jacobian[0][1], -2 * sin(0.5));
  EXPECT(ad::grad([](double t) { return polar(t, t)[1]; }, 0.5), sin(0.5) + 0.5 * cos(0.5));

  EXPECT(ad::hessian([](double t) { return polar(2, t)[1]; }, 0.5), -2 * sin(0.5));

  EXPECT(ad::grad(length, Vector{3, 4})[1], 0.8);
  EXPECT(ad::hessian(length, Vector{3, 4})[0][1], -12.0 / 125);
  EXPECT(ad::hessian_sparsity([](const Vector &x) { return x[0] + vendor_exp(x[1]); }, Vector{1, 2})
             .nonzeros(),
         1);

  const auto eighth_power = [](Vector x) {
    for (int i = 0; i < 3; ++i)
      square_in_place(x);
    return x[0] + x[1];
  };
  EXPECT(ad::grad(eighth_power, Vector{1, 2})[1], 8 * 128);

  const Pair both = ad::grad([](const Pair &p) { return gain(p[0], p.data()); }, Pair{2.5, 7});
  EXPECT(both[0], 7);
  EXPECT(both[1], 2);

  EXPECT(ad::hessian([](double x) { return x * x * ad::stop_gradient(x); }, 3.0), 6);
  return failures;
}
#endif
