// Forward over reverse, and two directions, through sums that threads share and checkpoints.
// RUN: %check %s
#define NESTED
#include "check.cuh"

__device__ void body(const double *x, double *y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  double state[2] = {x[i], x[(i + 1) % n]};
  for (int step = 0; step < 70 + i % 3; ++step)
    state[step % 2] += 0.01 * x[n] * state[1 - step % 2] / (1 + state[0] * state[0]);
  y[i] = state[0] * state[1];
  atomicAdd(&y[n], 0.01 * state[0] * x[n]);
}

int main() { return check_device<body>(2, 24, 40, 41, 41); }
