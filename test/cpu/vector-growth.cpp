// Vectors of active values that reallocate, nest, swap, and belong to the caller.
//
// RUN: %check %s
#include "check.h"
#include <vector>

using Vector = std::vector<double>;

static double growing(const double *x, int n) {
  Vector history{x[0]};
  for (int t = 1; t < 20; ++t)
    history.push_back(sin(history.back()) * x[t % n] + history[t / 2]);
  history.insert(history.begin() + 2, x[1] * x[2]);
  history.erase(history.begin() + 5, history.begin() + 8);
  double total = 0;
  for (double value : history)
    total = 0.8 * total + value * value;
  return total;
}

struct Particle {
  int id;
  double mass;
  Vector path;
};

static double nested(const double *x, int n) {
  std::vector<Particle> particles;
  for (int i = 0; i < n; ++i)
    particles.push_back({i, x[i], {x[0], x[i] * x[i]}});
  auto copy = particles;
  std::swap(copy[0], copy[2]);
  copy.erase(copy.begin() + 1);
  copy.resize(7);
  double total = 0;
  for (const Particle &particle : copy)
    for (double position : particle.path)
      total += position * particle.mass * particle.id;
  return total;
}

static void squares(Vector &y, const Vector &x) {
  y.clear();
  for (double value : x)
    y.push_back(value * value);
}

static void assign(Vector &y, const Vector &x) { y = x; }

static void callers_vectors() {
  Vector x{2, 3, 4}, dx{1, 1, 1}, y, dy;
  __fwddiff<void>((void *)squares, &y, &dy, &x, &dx);
  expect("grown", 2, dy.at(2), 8);

  Vector copy(3), seed{1, 2, 3};
  AUTODIFF(assign, &copy, &seed, &x, &dx);
  expect("assigned", 2, dx[2], 1 + 3);
}

int main() {
  callers_vectors();
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  (void)CHECK(growing, x);
  (void)CHECK(nested, x);
  return failures != 0;
}
