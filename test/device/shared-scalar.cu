// Every thread reads x[0], so its gradient is a sum over the grid. The last warp is partial.
//
// RUN: %check %s
#include "check.cuh"

__device__ void body(const double *x, double *y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    y[i] = sin(x[0] * x[i + 1]);
}

int main() { return check_device<body>(4, 256, 1000, 1001, 1000); }
