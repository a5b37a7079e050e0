// Derivatives pass through shared memory, and back through its barriers.
// RUN: env ADPASS_EMU_LEAKS=1 %check %s
// RUN: env ADPASS_EMU_LEAKS=1 %check %s -O2 -DNESTED
#include "block.cuh"

// The tile is filled again on each trip.
__device__ void tiled_product(const double *x, double *y, int n) {
  __shared__ double a[4][4], b[4][4];
  const int row = threadIdx.y, column = threadIdx.x;
  double sum = 0;
  for (int start = 0; start < n; start += 4) {
    a[row][column] = x[row * n + start + column];
    b[row][column] = x[4 * n + (start + row) * 4 + column];
    __syncthreads();
    for (int k = 0; k < 4; ++k)
      sum += a[row][k] * b[k][column];
    __syncthreads();
  }
  y[row * 4 + column] = sum;
}

__device__ __noinline__ void scan_products(double *cells, int t) {
  for (int by = 1; by < blockDim.x; by *= 2) {
    __syncthreads();
    const double before = t >= by ? cells[t - by] : 1;
    __syncthreads();
    cells[t] *= before;
  }
}

__device__ void dynamic_scan(const double *x, double *y, int) {
  extern __shared__ double cells[];
  cells[threadIdx.x] = 0.7 + 0.3 * x[thread_index()];
  scan_products(cells, threadIdx.x);
  y[thread_index()] = cells[threadIdx.x];
}

__device__ void whole_warps_leave(const double *x, double *y, int) {
  __shared__ double cells[96];
  const int t = threadIdx.x;
  cells[t] = x[t];
  for (int live = 64; live; live -= 32) {
    __syncthreads();
    if (t >= live)
      return;
    cells[t] *= t < live - 32 ? 1.5 : cells[t + 32];
  }
  y[t] = cells[t];
}

// Lanes leave between shuffles, votes and barriers that count.
__device__ void single_lanes_leave(const double *x, double *y, int n) {
  extern __shared__ double cells[];
  const int t = threadIdx.x;
  int *arrived = reinterpret_cast<int *>(cells + blockDim.x);
  double v = cells[t] = x[t];
  if (t == 0)
    *arrived = 0;
  for (int round = 0; round < n; ++round) {
    v = sin(v) + x[t] * __shfl_sync(~0u, v, 0);
    if (t % 32 && t % 5 == round)
      break;
    v *= __syncthreads_count(t % 2) / 16.0 + __popc(__ballot_sync(~0u, t % 3)) / 32.0;
    atomicAdd(arrived, 1);
    if (t >= 32 && round == 1)
      break;
    if (__syncthreads_and(t < 32))
      v += cells[t + 1] * *arrived / 64;
  }
  y[t] = v;
}

// They leave before the first barrier, and the others use what they wrote.
__device__ void writers_leave(const double *x, double *y, int) {
  __shared__ double cells[64];
  const int t = threadIdx.x;
  cells[t] = x[t] * x[t];
  if (t >= 32)
    return;
  __syncthreads();
  for (int half = 32; half; half /= 2) {
    if (t >= half)
      return;
    cells[t] += sin(cells[t + half]);
    __syncwarp();
  }
  y[0] = cells[0];
}

__device__ double scratch[64];

__device__ void votes_and_variables(const double *x, double *y, int) {
  const int t = threadIdx.x;
  scratch[t] = x[t] * x[t];
  const int count = __syncthreads_count(t % 3 == 0);
  y[t] = scratch[(t + count) % blockDim.x] * __ldg(&x[t]);
}

int main() {
  return CHECK_BODY(tiled_product, 1, dim3(4, 4), 12, 96, 16) ||
         CHECK_BODY(dynamic_scan, 2, 20, 0, 40, 40, 20 * sizeof(double)) ||
         CHECK_BODY(whole_warps_leave, 1, 96, 0, 96, 32) ||
         CHECK_BODY(single_lanes_leave, 1, 40, 3, 40, 40, 41 * sizeof(double)) ||
         CHECK_BODY(writers_leave, 1, 64, 0, 64, 1) ||
         CHECK_BODY(votes_and_variables, 1, 40, 0, 40, 40);
}
