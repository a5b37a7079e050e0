// A damped fixed-point iteration that runs until it converges, several hundred steps in each of
// 1,000 threads: far more history than the device heap is allowed to hold.
//
// RUN: %check %s
#include "check.cuh"

__device__ void body(const double *x, double *y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  double z = 2, change = 1;
  while (fabs(change) > 1e-14) {
    change = 0.06 * (x[i] / (1 + x[n] * z * z) - z);
    z += change;
  }
  y[i] = z;
}

int main() {
  check::require(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 10));
  return check_device<body>(8, 128, 1000, 1001, 1000);
}
