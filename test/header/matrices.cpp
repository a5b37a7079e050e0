// jacobian, hessian and hvp, in sizes that fill, overflow and don't fill a sweep's directions.
//
// RUN: %clangxx -O0 -std=c++17 -Wall -Wextra -Werror %s -o %t && %t
// RUN: %clangxx -O2 -Wall -Wextra -Werror %s -o %t && %t
#include "expect.h"
#include <adpass/adpass.hpp>
#include <numeric>

using Vector = std::vector<double>;

static Vector counting(size_t n) {
  Vector x(n);
  std::iota(x.begin(), x.end(), 1);
  return x;
}

// Output i is the sum of (i + j) x[j]^2 / 2.
static void weighted(const double *x, size_t n, double *y, size_t m) {
  for (size_t i = 0; i < m; ++i)
    for (size_t j = 0; j < n; ++j)
      y[i] += (i + j) * x[j] * x[j] / 2;
}

static void jacobians() {
  const auto polar = [](float r, float angle) {
    return std::array{r * cosf(angle), r * sinf(angle), r};
  };
  const std::array<std::array<float, 2>, 3> small = ad::jacobian(polar, 2.0f, 0.5f);
  EXPECT(small[0][1], -2 * sin(0.5));
  EXPECT(small[1][0], sin(0.5));
  EXPECT(small[2][1], 0);

  // A lone number has no axis.
  EXPECT(ad::jacobian([](double t) { return std::array{t, t * t}; }, 3.0)[1], 6);
  EXPECT(ad::jacobian([](double a, double b) { return a * b; }, 3.0, 4.0) == std::tuple(4, 3), 1);

  const auto squares = [](Vector x) {
    for (double &entry : x)
      entry *= entry;
    x.pop_back();
    return x;
  };
  const ad::matrix<double> diagonal = ad::jacobian(squares, counting(3));
  EXPECT(diagonal.rows == 2 && diagonal.values == Vector({2, 0, 0, 0, 4, 0}), 1);

  // The last two are wide enough for reverse mode.
  const std::pair<size_t, size_t> sizes[] = {{0, 2}, {2, 0}, {3, 5}, {17, 16}, {9, 1}, {40, 11}};
  for (const auto &[n, m] : sizes) {
    const Vector x = counting(n);
    Vector jacobian(m * n, NAN);
    ad::jacobian(weighted, x.data(), n, m, jacobian.data());
    for (size_t i = 0; i < m; ++i)
      for (size_t j = 0; j < n; ++j)
        EXPECT(jacobian[i * n + j], (i + j) * x[j]);
  }
}

// Its Hessian is the sum of x in every entry.
template <class T> static T cubed_sum(const T *x, int n) {
  T sum = 0;
  for (int i = 0; i < n; ++i)
    sum += x[i];
  return sum * sum * sum / 6;
}

static double rosenbrock(double a, double b) { return pow(1 - a, 2) + 100 * pow(b - a * a, 2); }

static void hessians() {
  const std::array<std::array<double, 2>, 2> valley = ad::hessian(rosenbrock, 1.0, 1.0);
  EXPECT(valley[0][0], 802);
  EXPECT(valley[0][1], -400);
  EXPECT(valley[1][0], -400);
  EXPECT(valley[1][1], 200);
  EXPECT(ad::hessian([](double x) { return sin(x); }, 1.0), -sin(1));

  const long double precise[2] = {1, 0x1p-60L};
  EXPECT(ad::hessian(cubed_sum<long double>, precise)[0][1] == precise[0] + precise[1], 1);

  const Vector x = counting(11), ones(11, 1);
  const ad::matrix<double> full = ad::hessian(cubed_sum<double>, x);
  EXPECT(full.rows == 11 && full.cols == 11, 1);
  for (const double entry : full.values)
    EXPECT(entry, 66);
  EXPECT(ad::hvp(cubed_sum<double>, x, ones)[10], 66 * 11);

  double hessian[4] = {9, 9, 9, 9}, g[2] = {9, 9}, hv[2] = {9, 9};
  ad::hessian(cubed_sum<double>, x.data(), 2, hessian);
  EXPECT(hessian[2], 3);
  ad::hvp(cubed_sum<double>, x.data(), 2, ones.data(), g, hv);
  EXPECT(g[1], 4.5);
  EXPECT(hv[1], 6);
}

int main() {
  jacobians();
  hessians();
  return failures;
}
