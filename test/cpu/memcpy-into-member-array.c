// A copy of run-time length stays in its member array, whatever members follow that.
// RUN: %check %s
#include "check.h"
#include <string.h>

struct State {
  double scale, values[2];
  int count;
};

struct Link {
  struct {
    double offset;
    float pair[2];
  } head;
  const double *next;
  float weight;
};

static double follow(const double *x, int n) {
  struct Link link;
  link.head.offset = x[1];
  link.head.pair[0] = link.head.pair[1] = x[0] > 0;
  link.next = x + n % 2;
  float pair[2] = {3, 3};
  memmove(pair, link.head.pair, n % 3 * sizeof(float));
  return pair[1] * *link.next + link.head.offset;
}

static double weigh(const struct State *s) { return s->scale * s->values[s->count & 1]; }

double f(const double *x, int n) {
  struct State now = {x[2], {x[0] * x[1], 1}, (int)(x[0] + 1)}, before;
  double sum = 0;
  for (int k = 0; k < n; ++k) {
    before = now;
    memcpy(now.values, x, now.count % 3 * sizeof(double));
    now.count = (now.count + before.count + 1) % 4;
    sum += weigh(&before) * now.values[0] + follow(x, k);
  }
  return sum;
}

int main(void) {
  double x[] = {0.4, 1.3, 0.8};
  return CHECK(f, x);
}
