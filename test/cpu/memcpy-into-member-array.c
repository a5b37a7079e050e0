// A copy of run-time length stays in its member array, even once the struct has been split up.
// RUN: %check %s
#include "check.h"
#include <string.h>

struct State {
  double scale, values[2];
  int count;
};

static double weigh(const struct State *s) { return s->scale * s->values[s->count & 1]; }

double f(const double *x, int n) {
  struct State now = {x[2], {x[0] * x[1], 1}, (int)(x[0] + 1)}, before;
  double sum = 0;
  for (int k = 0; k < n; ++k) {
    before = now;
    memcpy(now.values, x, now.count % 3 * sizeof(double));
    now.count = (now.count + before.count + 1) % 4;
    sum += weigh(&before) * now.values[0];
  }
  return sum;
}

int main(void) {
  double x[] = {0.4, 1.3, 0.8};
  return CHECK(f, x);
}
