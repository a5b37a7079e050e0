// Common scalars read by only some lanes of a warp: under a divergent branch, and in a loop whose
// length differs from lane to lane. A value from before the loop is used after it.
//
// RUN: %check %s
#include "check.cuh"

__device__ void body(const double *x, double *y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n || i % 11 == 4)
    return;
  const double start = x[3 + i] * x[3 + i];
  double value = start;
  if (i % 3 == 0)
    value *= x[0];
  else if (i % 5 == 1)
    value += x[1] * x[0];
  for (int k = 0; k < i % 9; ++k)
    value = x[2] * value / (1 + value) + x[k % 2];
  y[i] = value * start;
}

int main() { return check_device<body>(6, 128, 700, 703, 700); }
