// Rays through absorbing layers: continue and break in nested loops, with work after each jump.
//
// RUN: %check %s
#include "check.h"

double f(const double *x, int n) {
  double absorbed = 0;
  for (int ray = 1; ray <= 8; ++ray) {
    if (ray == 2)
      continue;
    double intensity = 1;
    int layer;
    for (layer = 0; layer < n; ++layer) {
      if (x[layer] < 0)
        continue;
      intensity *= exp(-0.25 * ray * x[layer]);
      if (intensity < 0.2)
        break;
      absorbed += intensity * x[layer];
    }
    absorbed += intensity * layer;
    if (layer < 3)
      break;
  }
  return absorbed;
}

int main(void) {
  const double x[] = {0.5, -0.3, 0.9, 0.4, 0.7};
  return CHECK(f, x);
}
