// Operations nest, and an inner one doesn't confuse its variable with a captured outer one.
//
// RUN: %clangxx -O0 %s -o %t && %t
// RUN: %clangxx -O2 %s -o %t && %t
#include "expect.h"
#include <adpass/adpass.hpp>

using Vector = std::vector<double>;

static double quintic(double x) { return x * x * x * x * x; }
static double slope(double x) { return ad::grad(quintic, x); }

int main() {
  const auto confusable = [](double x) {
    return x * ad::grad([x](double y) { return x + y; }, 1.0);
  };
  EXPECT(ad::grad(confusable, 1.0), 1);

  const auto by_reference = [](double x) {
    return ad::grad([&](double y) { return x * x * y * y; }, x);
  };
  EXPECT(ad::grad(by_reference, 2.0), 24);
  EXPECT(ad::jvp(by_reference, 2.0, 1.0).derivative, 24);

  EXPECT(ad::grad(slope, 2.0), 160);
  EXPECT(ad::hessian(slope, 2.0), 240);

  // The loss after one step of gradient descent, as a function of the step's length.
  const auto loss = [](const Vector &w) { return w[0] * w[0] + 2 * w[1] * w[1]; };
  const auto after_step = [&](double rate) {
    Vector w{1, 1};
    const Vector g = ad::grad(loss, w);
    for (size_t i = 0; i < w.size(); ++i)
      w[i] -= rate * g[i];
    return loss(w);
  };
  EXPECT(ad::grad(after_step, 0.1), -4 * 0.8 - 16 * 0.6);

  // A penalty on the gradient, and the gradient of a Laplacian.
  const auto penalty = [&](const Vector &w) {
    const Vector g = ad::grad(loss, w);
    return g[0] * g[0] + g[1] * g[1];
  };
  EXPECT(ad::grad(penalty, Vector{1, 2})[1], 64);
  const auto laplacian = [](double a, double b) {
    const auto h = ad::hessian([](double p, double q) { return p * p * p * q * q; }, a, b);
    return h[0][0] + h[1][1];
  };
  EXPECT(std::get<0>(ad::grad(laplacian, 2.0, 3.0)), 6 * 9 + 6 * 4);
  return failures;
}
