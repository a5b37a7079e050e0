// A drift-kick integrator that can be entered at either half step: a loop with two entries.
//
// RUN: %check %s
#include "check.h"

__attribute__((noinline)) static double integrate(double q, double p, int half_steps) {
  if (p < 0)
    goto kick;
drift:
  q += 0.2 * p;
  if (--half_steps == 0)
    goto done;
kick:
  p -= 0.2 * sin(q);
  if (--half_steps > 0)
    goto drift;
done:
  return q * p;
}

double f(const double *x, int n) {
  double total = 0;
  for (int i = 0; i + 1 < n; ++i)
    total += integrate(x[i], x[i + 1], 5 + i);
  return total;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9, -0.7};
  return CHECK(f, x);
}
