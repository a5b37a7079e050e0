// Blocks of 45 threads, so every block ends in a warp of 13 lanes. One input is common to the grid
// and one to each block.
//
// RUN: %check %s
#include "check.cuh"

__device__ void body(const double *x, double *y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  const double global_gain = x[n], block_bias = x[n + 1 + blockIdx.x];
  const double shifted = x[i] + block_bias;
  y[i] = global_gain * shifted * shifted;
}

int main() { return check_device<body>(7, 45, 300, 300 + 1 + 7, 300); }
