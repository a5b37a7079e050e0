// A loop that refills its tiles on every trip is replayed with its barriers, and needs no heap. One
// whose shared memory carries something over is not. Both have a scalar that all threads share.
//
// RUN: %check %s -Werror
#include "block.cuh"

constexpr int Tile = 4;

// x is a matrix of Tile rows, one of Tile columns, and a factor. The last tile is partial.
__device__ void product(const double *x, double *y, int n) {
  __shared__ double left[Tile][Tile], right[Tile][Tile];
  const int r = threadIdx.y, c = threadIdx.x;
  const double factor = x[2 * Tile * n];
  double sum = 0;
  for (int start = 0; start < n; start += Tile) {
    if (start + c < n)
      left[r][c] = factor * x[r * n + start + c];
    else
      left[r][c] = 0;
    right[r][c] = start + r < n ? x[Tile * n + (start + r) * Tile + c] : 0;
    __syncthreads();
    for (int k = 0; k < Tile; ++k)
      sum += left[r][k] * right[k][c];
    sum *= 0.9 + 0.1 * factor;
    __syncthreads();
  }
  y[r * Tile + c] = sum;
}

__device__ void partly_refilled(const double *x, double *y, int n) {
  __shared__ double window[32];
  const int t = threadIdx.x;
  double sum = 0;
  for (int trip = 0; trip < n; ++trip) {
    if (t % (trip + 1) == 0)
      window[t] = x[t + trip] * x[0];
    __syncthreads();
    sum += window[(t + 1) % 32] * window[t];
    __syncthreads();
  }
  y[thread_index()] = sum;
}

// Half of the tile is left from an earlier trip of the outer loop.
__device__ void stale(const double *x, double *y, int n) {
  __shared__ double window[32];
  const int t = threadIdx.x;
  double sum = 0;
  for (int outer = 0; outer < n; ++outer)
    for (int trip = 0; trip < n; ++trip) {
      if (t < (outer % 2 ? 16 : 32))
        window[t] = x[t + trip + outer];
      __syncthreads();
      sum += window[31 - t] * window[t];
      __syncthreads();
    }
  y[t] = sum;
}

__shared__ double2 pairs[32];

__device__ double last_pairs(const double2 *x, int n) {
  double sum = 0;
  for (int trip = 0; trip < n; ++trip) {
    pairs[threadIdx.x].x = x[trip].x * x[trip].y;
    __syncthreads();
    sum += pairs[31 - threadIdx.x].x * pairs[0].x;
    __syncthreads();
  }
  return sum;
}

__global__ void reads_tile_afterwards(double2 *x, double *seen) {
  __autodiff<void>((void *)last_pairs, x, x + 64, 64);
  *seen = pairs[5].x;
}

int tile_is_left_as_it_was() {
  double2 *x;
  cudaMallocManaged(&x, 129 * sizeof *x);
  for (int i = 0; i < 128; ++i)
    x[i] = i < 64 ? double2{double(i), 2} : double2{};
  reads_tile_afterwards<<<1, 32>>>(x, &x[128].x);
  check::require(cudaDeviceSynchronize());
  const int failures =
      check::differs("tile", 0, x[128].x, 126) + check::differs("slope", 0, x[67].x, 32 * 24);
  cudaFree(x);
  return failures;
}

int main() {
  constexpr int Length = 70;
  check::require(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1));
  return CHECK_BODY(product, 1, dim3(Tile, Tile), Length, 2 * Tile * Length + 1, Tile * Tile) ||
         CHECK_BODY(partly_refilled, 2, 32, 5, 40, 64) || CHECK_BODY(stale, 1, 32, 3, 40, 32) ||
         tile_is_left_as_it_was();
}
