// Short cuts taken when a value equals a constant. They are right for the derivative as written,
// but not once an optimiser has put the constant in the variable's place.
//
// RUN: %check %s
#include "check.h"

double scaled(double factor, double value) {
  if (factor == 1.0)
    return factor * value;
  return exp(log(factor)) * value;
}

double f(const double *x, int n) {
  double sum = scaled(x[0], x[1]);
  for (int i = 2; i < n; ++i)
    sum += x[i] != 2.0 ? sqrt(x[i] * x[i]) * x[1] : x[i] * x[1];
  return sum;
}

int main(void) {
  const double x[] = {1.0, 0.7, 2.0, 1.5};
  return CHECK(f, x);
}
