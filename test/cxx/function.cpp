// std::function composed at run time from closures that are stored inline and on the heap.
//
// RUN: %check %s -O0
// RUN: %check %s -O2
#include "check.h"
#include <functional>

using Curve = std::function<double(double)>;

static double simpson(const Curve &g, double from, double to) {
  return (to - from) / 6 * (g(from) + 4 * g(0.5 * (from + to)) + g(to));
}

double f(const double *x, int n) {
  Curve curve = [rate = x[0]](double t) { return exp(-rate * t); };
  for (int i = 1; i < n; ++i)
    curve = [inner = curve, weight = x[i]](double t) {
      return inner(t) + weight * sin(inner(2 * t));
    };
  return simpson(curve, 0, x[1]);
}

int main() {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(f, x);
}
