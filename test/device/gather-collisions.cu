// A gather through an index table: thousands of threads read eleven inputs, and lanes of one warp
// collide in an irregular pattern.
//
// RUN: %check %s
#include "check.cuh"

__device__ int table[23] = {3, 3, 0, 10, 3, 7, 7, 1, 3, 9, 2, 2, 3, 5, 0, 8, 3, 3, 4, 6, 10, 3, 1};

__device__ void body(const double *x, double *y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  const int first = table[i % 23], second = table[i / 5 % 23];
  y[i] = x[first] * x[second] / (1 + x[11 + i]);
}

int main() { return check_device<body>(20, 256, 5000, 11 + 5000, 5000); }
