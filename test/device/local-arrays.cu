// Each thread solves a tridiagonal system of its own size in local arrays, which it indexes
// dynamically and overwrites. Non-inlined callees get pointers to local and to global memory.
//
// RUN: %check %s
#include "check.cuh"

constexpr int Max = 8;

__device__ __noinline__ void subtract_scaled(double *target, const double *source, double factor) {
  *target -= factor * *source;
}

__device__ void body(const double *x, double *y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  const int size = 3 + i % (Max - 2);
  const double *coupling = x + n * Max;
  double diagonal[Max], rhs[Max];
  for (int k = 0; k < size; ++k) {
    diagonal[k] = 3 + x[i * Max + k];
    rhs[k] = x[i * Max + size - 1 - k];
  }
  for (int k = 1; k < size; ++k) {
    const double factor = coupling[k - 1] / diagonal[k - 1];
    subtract_scaled(&diagonal[k], &coupling[k - 1], factor);
    subtract_scaled(&rhs[k], &rhs[k - 1], factor);
  }
  rhs[size - 1] /= diagonal[size - 1];
  for (int k = size - 2; k >= 0; --k)
    rhs[k] = (rhs[k] - coupling[k] * rhs[k + 1]) / diagonal[k];
  for (int k = 0; k < size; ++k)
    y[i * Max + k] = rhs[k];
}

int main() { return check_device<body>(3, 64, 150, 150 * Max + Max - 1, 150 * Max); }
