// grad, value_and_grad, jvp and vjp take every kind of function and of point.
//
// RUN: %clangxx -O0 -std=c++17 -Wall -Wextra -Werror -fno-exceptions %s -o %t && %t
// RUN: %clangxx -O2 -Wall -Wextra -Werror %s -o %t && %t
#include "expect.h"
#include <adpass/adpass.hpp>
#include <memory>

using Vector = std::vector<double>;

static double cube(double x) { return x * x * x; }
static double square(double x) { return x * x; }
static double volume(double side, float height) { return side * side * height; }
static double norm(const double *x) { return sqrt(x[0] * x[0] + x[1] * x[1]); }

static double sum_of_squares(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += x[i] * x[i];
  return sum;
}

template <class F> double slope_at_two(F f) { return ad::grad(f, 2.0); }

static void functions() {
  EXPECT(ad::grad(cube, 2.0), 12);
  EXPECT(ad::grad(&square, 2.0), 4);
  EXPECT(slope_at_two(cube), 12);

  const double scale = 3;
  EXPECT(ad::grad([&](double x) { return scale * x * x; }, 2.0), 12);
  const auto generic = [scale](auto x) { return scale * x * x; };
  static_assert(std::is_same_v<decltype(ad::grad(generic, 2.0f)), float>);
  EXPECT(ad::grad(generic, 2.0f), 12);
  EXPECT(ad::grad(generic, 2.0L), 12);

  // It can't be copied, and its state advances once for each gradient.
  auto counting = [calls = std::make_unique<int>(0)](double x) mutable { return ++*calls * x; };
  for (int call = 1; call <= 2; ++call)
    EXPECT(ad::grad(counting, 5.0), call);
}

struct Layer {
  double weights[2];
  float bias;
  Vector gains;

  double operator()(double x) const { return gains[1] * (weights[0] * x + weights[1]) + bias; }
};

static void points() {
  const auto [value, slopes] = ad::value_and_grad(volume, 3.0, 2.0f);
  static_assert(std::is_same_v<decltype(slopes), const std::tuple<double, float>>);
  EXPECT(value, 18);
  EXPECT(std::get<0>(slopes), 12);
  EXPECT(std::get<1>(slopes), 9);

  const double array[2] = {3, 4};
  const std::array<double, 2> direction = ad::grad(norm, array);
  EXPECT(direction[1], 0.8);
  for (const Vector &x : {Vector{}, Vector{1, 2, 3}}) {
    const Vector g = ad::grad(sum_of_squares, x);
    EXPECT(g.size(), x.size());
    for (size_t i = 0; i < x.size(); ++i)
      EXPECT(g[i], 2 * x[i]);
  }

  const std::vector<std::array<double, 2>> particles{{1, 2}, {3, 4}};
  const auto g = ad::grad([](const auto &p) { return p[0][1] * p[1][0]; }, particles);
  EXPECT(g[0][1], 3);
  EXPECT(g[1][0], 2);
  EXPECT(g[1][1], 0);

  const Layer layer{{2, 3}, 1, {5, 7}};
  EXPECT(ad::grad(layer, 10.0), 14);
  const Layer by_parameter = ad::grad([](const Layer &l) { return l(10); }, layer);
  EXPECT(by_parameter.weights[0], 70);
  EXPECT(by_parameter.bias, 1);
  EXPECT(by_parameter.gains[0], 0);
  EXPECT(by_parameter.gains[1], 23);

  // The function has a copy of the point, so it may work in place.
  std::array<double, 1> state{3};
  EXPECT(ad::grad([](double *x) { return *x *= *x; }, state)[0], 6);
  EXPECT(state[0], 3);
}

static void products() {
  const auto along = ad::jvp(volume, std::tuple{3.0, 2.0f}, std::tuple{1.0, 10.0f});
  EXPECT(along.value, 18);
  EXPECT(along.derivative, 102);

  const auto neighbours = [](const Vector &x) { return Vector{x[0] * x[1], x[1] * x[2]}; };
  const Vector x{2, 3, 5};
  const auto [y, jv] = ad::jvp(neighbours, x, Vector{1, 10, 100});
  EXPECT(y[1], 15);
  EXPECT(jv[0], 23);
  EXPECT(jv[1], 350);
  const auto [same, wj] = ad::vjp(neighbours, x, Vector{1, 10});
  EXPECT(same[0], 6);
  EXPECT(wj[1], 52);
  EXPECT(wj[2], 30);

#ifdef __cpp_exceptions
  int reported = 0;
  for (const bool forward : {true, false})
    try {
      forward ? ad::jvp(neighbours, x, Vector{1}) : ad::vjp(neighbours, x, Vector{1});
    } catch (const std::invalid_argument &) {
      ++reported;
    }
  EXPECT(reported, 2);
#endif
}

// Outputs are overwritten, whatever they held, and inputs are left alone.
static void pointers() {
  double x[3] = {2, 3, 5}, g[3] = {9, 9, 9};
  EXPECT(ad::value_and_grad(sum_of_squares, x, 3, g), 38);
  EXPECT(g[2], 10);

  const auto scatter = [](const double *x, size_t n, double *y, size_t m) {
    for (size_t i = 0; i < n; ++i)
      y[i % m] += x[i] * x[i];
  };
  double v[3] = {1, 10, 100}, y[2] = {9, 9}, jv[2] = {9, 9};
  ad::jvp(scatter, x, 3, 2, v, y, jv);
  EXPECT(y[0], 29);
  EXPECT(jv[0], 1004);
  ad::vjp(scatter, x, 3, 2, v, y, g);
  EXPECT(y[1], 9);
  EXPECT(g[1], 60);
  EXPECT(v[1], 10);
}

int main() {
  functions();
  points();
  products();
  pointers();
  return failures;
}
