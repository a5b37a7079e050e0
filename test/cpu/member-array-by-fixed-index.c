// An index that doesn't change could be added before the one that does. The structs must still be
// seen where they are, for their copy to be undone.
//
// RUN: %check %s
#include "check.h"
#include <stdlib.h>

typedef struct {
  double position[3];
  float mass;
  const double *charge;
} Body;

double f(const double *x, int n) {
  Body *now = calloc(n, sizeof *now), *old = malloc(n * sizeof *old);
  const int axis = n % 3;
  for (int i = 0; i < n; ++i)
    now[i].position[axis] = x[i] * x[0];
  for (int i = 0; i < n; ++i)
    now[i].mass = (float)i, now[i].charge = &x[i];
  memcpy(old, now, n * sizeof *old);
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += old[i].position[axis] * old[i].mass * *old[i].charge;
  free(now);
  free(old);
  return sum;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(f, x);
}
