// A shared scalar's gradient may wait past barriers only where no thread is waiting for it, and a
// barrier is taken to be reached by all only where that is so.
//
// RUN: %check %s
#include "block.cuh"

// The tangent of an addition that follows the last barrier.
__device__ void adds_last(const double *x, double *y, int n) {
  __shared__ double tile[64];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  atomicAdd(y, tile[threadIdx.x] * tile[(threadIdx.x + 1) % 64]);
}

// The thread that sets the scalar has returned, and undoes that on a path of its own.
__device__ void setter_leaves(const double *x, double *y, int n) {
  if (threadIdx.x == 0) {
    y[0] = x[0] * x[0];
    return;
  }
  __syncthreads();
  y[threadIdx.x] = y[0] * x[threadIdx.x];
}

// The scalar may be in shared memory whose shadow is on the heap.
__device__ void chosen_scalar(const double *x, double *y, int n) {
  extern __shared__ double cache[];
  cache[threadIdx.x] = x[threadIdx.x] * x[1];
  __syncthreads();
  y[threadIdx.x] = *(n ? cache : x) * x[threadIdx.x];
}

// No barrier follows the last trip's reads of the tile.
__device__ void leading_barrier(const double *x, double *y, int n) {
  __shared__ double tile[64];
  double state = 1;
  for (int trip = 0; trip < n; ++trip) {
    if (trip)
      __syncthreads();
    tile[threadIdx.x] = x[trip * 64 + threadIdx.x];
    __syncthreads();
    state = tanh(state * tile[(threadIdx.x + 33) % 64]);
  }
  y[threadIdx.x] = state;
}

__device__ void leaves_if_told(const double *x, double *y, int left) {
  __shared__ double tile[64];
  tile[threadIdx.x] = x[threadIdx.x];
  if (left <= 0)
    return;
  __syncthreads();
  y[threadIdx.x] = tile[threadIdx.x + 1];
}

struct Limit {
  int left;
};

__global__ void changes_its_parameter(double *x, double *dx, double *y, double *dy, Limit limit) {
  limit.left -= threadIdx.x;
  __autodiff<void>((void *)leaves_if_told, x, dx, y, dy, limit.left);
}

int by_value() {
  double *all;
  cudaMallocManaged(&all, 4 * 64 * sizeof(double));
  for (int i = 0; i < 4 * 64; ++i)
    all[i] = i / 64 != 1;
  changes_its_parameter<<<1, 64>>>(all, all + 64, all + 128, all + 192, {40});
  check::require(cudaDeviceSynchronize());
  int failures = 0;
  for (int i = 0; i < 64; ++i)
    failures += check::differs("by value", i, all[64 + i], i >= 1 && i <= 40);
  cudaFree(all);
  return failures;
}

int main() {
  return CHECK_BODY(adds_last, 1, 64, 0, 64, 1) | CHECK_BODY(setter_leaves, 1, 64, 0, 64, 64) |
         CHECK_BODY(chosen_scalar, 1, 64, 1, 64, 64, 64 * sizeof(double)) |
         CHECK_BODY(leading_barrier, 1, 64, 3, 192, 64) | by_value();
}
