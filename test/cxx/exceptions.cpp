// Exceptions that carry active values, cross recursive calls, are thrown again, or leave the
// request. LeakSanitizer sees that every shadow is freed.
//
// RUN: %check %s -O0 -fsanitize=address
// RUN: %check %s -O2 -DNESTED
#include "check.h"
#include <memory>
#include <stdexcept>
#include <vector>

struct Overshoot : std::runtime_error {
  Overshoot(double by, std::vector<double> path)
      : runtime_error("overshoot"), by(by), path(std::move(path)) {}
  double by;
  std::vector<double> path;
};

static double descend(double &height, double step, int depth) {
  const auto kept = std::make_unique<double>(height * step);
  height -= step * (1 + sin(height));
  if (height < 0)
    throw Overshoot(height * *kept, {step, height});
  if (depth > 40)
    throw std::length_error("too deep");
  return *kept + descend(height, 1.1 * step, depth + 1);
}

static double caught_with_payload(const double *x, int n) {
  double total = 0;
  for (int i = 0; i < n; ++i) {
    double height = 2 + x[i];
    try {
      try {
        total += descend(height, i % 2 ? 0.3 * x[0] : 1e-4 * x[1], 0);
      } catch (Overshoot &o) {
        o.by *= height;
        throw;
      }
    } catch (const Overshoot &o) {
      total += o.by * o.path[0] + o.path[1];
    } catch (const std::exception &e) {
      total += height * height * strlen(e.what());
    }
  }
  return total;
}

static double uncaught(const double *x, int n) {
  std::vector<double> heights(x, x + n);
  return descend(heights[1], heights[0], 0);
}

int main() {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  double shadow[4] = {};
  int thrown = 0;
  try {
    AUTODIFF(uncaught, ad_dup, x, shadow, ad_const, 4);
  } catch (const Overshoot &) {
    ++thrown;
  }
  try {
    FWDDIFF(uncaught, ad_dup, x, shadow, ad_const, 4);
  } catch (const Overshoot &) {
    ++thrown;
  }
  expect("exceptions that left", 0, thrown + std::uncaught_exceptions(), 2);
  return CHECK(caught_with_payload, x);
}
