// A piecewise friction law: else-if chains, short-circuit conditions and a conditional operator
// whose unused arm would be NaN. Every piece is taken by some input.
//
// RUN: %check %s
#include "check.h"

static double friction(double speed, double load) {
  if (speed < 0)
    return -0.4 * load * tanh(speed);
  else if (speed < 0.5 || (load > 2 && speed < 1))
    return load * speed * speed;
  else if (speed < 2)
    return load * log1p(speed);
  return load / speed;
}

double f(const double *x, int n) {
  double total = 0;
  for (int i = 1; i < n; ++i) {
    total += friction(x[i], x[0] * i);
    total += x[i] > 0 ? sqrt(x[i]) : x[i] * x[0];
  }
  return total;
}

int main(void) {
  const double x[] = {0.6, -0.7, 0.3, 0.8, 0.9, 2.6};
  return CHECK(f, x);
}
