// An index that looks private to a thread but is not: all rows of a 2-D block, and all blocks, read
// x[threadIdx.x]. Two rows share each warp.
//
// RUN: %check %s
#include "check.cuh"

__device__ void body(const double *x, double *y, int n) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= n)
    return;
  const double *row_factor = x + 16, *offset = row_factor + n;
  const int flat_x = blockIdx.x * blockDim.x + threadIdx.x;
  y[row * 16 + threadIdx.x] =
      x[threadIdx.x] * row_factor[row] / (1 + offset[flat_x] * x[threadIdx.x]);
}

int main() { return check_device<body>(dim3(1, 7), dim3(16, 6), 40, 16 + 40 + 16, 40 * 16); }
