// Active values in memory that a global pointer leads to, and in a global under two names. What a
// global holds before a request is a constant.
//
// RUN: %check %s -DNESTED
#include "check.h"
#include <stdlib.h>

double buffer[2], *cursor = buffer;
static struct {
  int size;
  double **rows;
} grid;
static double carried = 2;

static double two_names(const double *x, int n) {
  buffer[0] = x[0] * x[1];
  cursor[1] = cursor[0] * x[n - 1];
  return buffer[1] + x[0];
}

static double workspace(const double *x, int n) {
  for (int i = 0; i < grid.size; ++i)
    for (int j = 0; j < n; ++j)
      grid.rows[i][j] = i ? grid.rows[i - 1][j] * sin(grid.rows[i - 1][(j + 1) % n]) : x[j];
  return grid.rows[grid.size - 1][0];
}

static double accumulate(double x) { return carried *= x; }

int main(void) {
  grid.size = 3;
  grid.rows = malloc(3 * sizeof *grid.rows);
  for (int i = 0; i < 3; ++i)
    grid.rows[i] = malloc((i == 1 ? 1 << 20 : 3) * sizeof(double));
  expect("first call", 0, FWDDIFF(accumulate, 3.0, 1.0), 2);
  expect("second call", 0, FWDDIFF(accumulate, 3.0, 1.0), 6);
  const double x[] = {0.7, 1.3, -0.4};
  return CHECK(two_names, x) | CHECK(workspace, x);
}
