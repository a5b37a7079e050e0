// A flow state that a union exposes both as named fields and as an array, copied by value.
//
// RUN: %check %s -O0
// RUN: %check %s -O2
#include "check.h"

typedef union {
  struct {
    double density, momentum, energy;
  };
  double component[3];
} State;

__attribute__((noinline)) static State flux(State u) {
  const double speed = u.momentum / u.density;
  const double pressure = 0.4 * (u.energy - 0.5 * u.momentum * speed);
  return (State){{u.momentum, u.momentum * speed + pressure, (u.energy + pressure) * speed}};
}

double f(const double *x, int n) {
  State left, right;
  for (int k = 0; k < 3; ++k) {
    left.component[k] = x[k];
    right.component[k] = x[n - 3 + k];
  }
  const State in = flux(left), out = flux(right);
  for (int k = 0; k < 3; ++k)
    left.component[k] -= 0.1 * (out.component[k] - in.component[k]);
  return left.energy * left.momentum / left.density;
}

int main(void) {
  const double x[] = {1.0, 0.3, 2.5, 0.8, -0.2, 1.9};
  return CHECK(f, x);
}
