// Nonlinear diffusion in two heap buffers that swap roles, with a flux array allocated and freed
// in every step.
//
// RUN: %check %s
#include "check.h"
#include <stdlib.h>

double f(const double *x, int n) {
  double *now = malloc(n * sizeof *now), *next = malloc(n * sizeof *next);
  memcpy(now, x, n * sizeof *now);
  for (int step = 0; step < 7; ++step) {
    double *flux = calloc(n + 1, sizeof *flux);
    for (int i = 1; i < n; ++i)
      flux[i] = (1 + now[i] * now[i - 1]) * (now[i] - now[i - 1]);
    for (int i = 0; i < n; ++i)
      next[i] = now[i] + 0.1 * (flux[i + 1] - flux[i]);
    free(flux);
    double *old = now;
    now = next;
    next = old;
  }
  double energy = 0;
  for (int i = 0; i < n; ++i)
    energy += now[i] * now[i];
  free(now);
  free(next);
  return energy;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9, 0.2, 0.6};
  return CHECK(f, x);
}
