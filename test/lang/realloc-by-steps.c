// A buffer that grows by one number at a time. ASan gives no more room than is asked for.
//
// RUN: %check %s -O1
// RUN: %check %s -O1 -fsanitize=address
#include "check.h"
#include <stdlib.h>

double f(const double *x, int n) {
  double *path = NULL;
  for (int size = 0; size < 10 * n; ++size) {
    path = realloc(path, (size + 1) * sizeof *path);
    path[size] = size < 2 ? x[size] : sin(path[size - 1]) * x[size % n] + 0.5 * path[size / 2];
  }
  const double last = path[10 * n - 1];
  free(path);
  return last;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(f, x);
}
