// A trajectory in a buffer that realloc creates, grows while it is in use, and finally shrinks.
//
// RUN: %check %s -O0
// RUN: %check %s -O2
#include "check.h"
#include <stdlib.h>

double f(const double *x, int n) {
  double *path = NULL;
  int size = 0, capacity = 0;
  while (size < 10 * n) {
    if (size == capacity) {
      capacity = 2 * capacity + 2;
      path = realloc(path, capacity * sizeof *path);
    }
    path[size] = size < 2 ? x[size] : sin(path[size - 1]) * x[size % n] + 0.5 * path[size / 2];
    ++size;
  }
  path = realloc(path, size * sizeof *path);
  double total = 0;
  for (int i = 0; i < size; ++i)
    total += path[i] * path[i];
  free(path);
  return total;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(f, x);
}
