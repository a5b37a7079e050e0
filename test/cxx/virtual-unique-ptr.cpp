// Objects made by a factory, owned by unique_ptr, called and destroyed through their base class.
//
// RUN: %check %s -O0
// RUN: %check %s -O2
#include "check.h"
#include <memory>
#include <vector>

struct Bond {
  virtual ~Bond() = default;
  virtual double energy(double stretch) const = 0;
};

struct Spring : Bond {
  explicit Spring(double stiffness) : stiffness(stiffness) {}
  double energy(double stretch) const override { return 0.5 * stiffness * stretch * stretch; }
  double stiffness;
};

struct Saturating : Spring {
  Saturating(double stiffness, double depth) : Spring(stiffness), depth(depth) {}
  double energy(double stretch) const override { return depth * tanh(Spring::energy(stretch)); }
  double depth;
};

static std::unique_ptr<Bond> make_bond(int kind, double strength) {
  if (kind % 2)
    return std::make_unique<Spring>(strength);
  return std::make_unique<Saturating>(2.0, exp(strength));
}

double f(const double *x, int n) {
  std::vector<std::unique_ptr<Bond>> bonds;
  for (int i = 1; i < n; ++i)
    bonds.push_back(make_bond(i, x[0] * i));
  double total = 0;
  for (int i = 1; i < n; ++i)
    total += bonds[i - 1]->energy(x[i] - x[i - 1]);
  return total;
}

int main() {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(f, x);
}
