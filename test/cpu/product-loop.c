// A running product in a loop whose length is known only at run time.
//
// RUN: %check %s
#include "check.h"

double f(const double *x, int n) {
  double product = 1;
  for (int i = 0; i < n; ++i)
    product *= 1 + sin(x[i]);
  return product;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(f, x);
}
