// memset, memcpy and memmove of records that mix integers, text, doubles, a float and a pointer.
//
// RUN: %check %s
#include "check.h"

typedef struct {
  int id;
  float weight;
  double position;
  const double *charge;
  char tag[3];
  double velocity;
} Particle;

double f(const double *x, int n) {
  Particle live[8], saved[8];
  memset(live, 0, sizeof live);
  for (int i = 0; i < n; ++i)
    live[i] = (Particle){i, 0.5f + i, x[i], &x[n - 1 - i], "e-", sin(x[i])};
  memcpy(saved, live, n * sizeof *live);
  for (int i = 0; i < n; ++i)
    live[i].position += live[i].velocity * *live[i].charge;

  // Drop the second particle and clear the slot that this frees.
  memmove(live + 1, live + 2, (n - 2) * sizeof *live);
  memset(live + n - 1, 0, sizeof *live);

  double total = 0;
  for (int i = 0; i < n; ++i) {
    const Particle *before = &saved[live[i].id];
    total += before->weight * live[i].position * before->velocity * *before->charge;
  }
  return total;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9, 0.6};
  return CHECK(f, x);
}
