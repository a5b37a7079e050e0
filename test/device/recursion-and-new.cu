// Device code that recurses to a depth of its own in each thread, or allocates on the device heap.
//
// RUN: %check %s
#include "check.cuh"

__device__ double descend(const double *x, int depth, double value) {
  if (depth == 0)
    return value * x[0];
  return sin(descend(x, depth - 1, value * x[depth])) +
         (depth % 2 ? descend(x, depth / 2, value) : 0);
}

__device__ void recursive(const double *x, double *y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    y[i] = descend(x, i % 6, x[i]);
}

__device__ void allocating(const double *x, double *y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  const int count = i % 4 + 2;
  double *products = new double[count];
  for (int k = 0; k < count; ++k)
    products[k] = x[k] * x[i];
  for (int k = 1; k < count; ++k)
    products[k] *= products[k - 1];
  y[i] = products[count - 1];
  delete[] products;
}

int main() {
  // The compiler can't size the stack of a recursive kernel, and frames are large at -O0.
  check::require(cudaDeviceSetLimit(cudaLimitStackSize, 16 << 10));
  return check_device<recursive>(2, 40, 70, 70, 70) || check_device<allocating>(2, 40, 70, 70, 70);
}
