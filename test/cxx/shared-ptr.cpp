// Owners share active data through shared_ptr, with atomic reference counts and a weak_ptr.
//
// RUN: %check %s -O0
// RUN: %check %s -O2
#include "check.h"
#include <memory>

struct Reservoir {
  double level;
  std::weak_ptr<Reservoir> downstream;
};

static void drain(std::shared_ptr<Reservoir> from, double rate) {
  const double flow = rate * sqrt(from->level);
  from->level -= flow;
  if (auto to = from->downstream.lock())
    to->level += flow;
}

double f(const double *x, int n) {
  auto upper = std::make_shared<Reservoir>(), lower = std::make_shared<Reservoir>();
  *upper = {x[0], lower};
  lower->level = x[1];
  for (int i = 2; i < n; ++i)
    drain(i % 2 ? lower : upper, 0.2 * x[i]);
  const double kept = lower->level;
  lower.reset();
  drain(upper, 0.1 * kept);
  return upper->level * kept;
}

int main() {
  const double x[] = {2.3, 1.1, 0.4, 0.9, 0.6};
  return CHECK(f, x);
}
