// Threads exchange active values through global memory, or write the same cell. The reverse sweep
// keeps every kind of barrier, and counts each seed once.
//
// RUN: %check %s
#include "check.cuh"

__device__ void voting_barrier(const double *x, double *y, int n) {
  const int i = threadIdx.x;
  y[i] = x[i] * x[i];
  __syncthreads_or(0);
  y[n + i] = y[(i + 37) % n] * x[i];
}

__device__ void barriers_in_loop(const double *x, double *y, int n) {
  const int i = threadIdx.x;
  y[i] = x[i];
  for (int step = 0; step < n / 10; ++step) {
    __syncthreads();
    const double next = y[(i + 1) % n], first = y[0];
    __syncthreads();
    y[i] = sin(next * y[i]) + 0.3 * first * x[1];
  }
}

// Threads past the end clamp their index, so several write the same value to one cell.
__device__ void clamped_index(const double *x, double *y, int n) {
  const int i = min((int)threadIdx.x, n - 1);
  y[i] = x[i] * x[i];
}

// The count is overwritten before the reverse sweep needs it.
__device__ void shared_counter(const double *x, double *y, int n) {
  __shared__ int count;
  const int i = threadIdx.x;
  if (i == 0)
    count = 0;
  __syncthreads();
  atomicAdd(&count, 1);
  __syncthreads();
  y[i] = x[i] * x[count - 1] * count;
  __syncthreads();
  if (i == 0)
    count = 1;
}

__device__ void vector_loads(const double *x, double *y, int n) {
  const double2 own = ((const double2 *)x)[threadIdx.x], first = *(const double2 *)x;
  ((double2 *)y)[threadIdx.x] = make_double2(own.x * first.y, own.y * own.x * __ldg(x));
}

int main() {
  return check_device<voting_barrier>(1, 64, 64, 64, 128) ||
         check_device<barriers_in_loop>(1, 40, 40, 40, 40) ||
         check_device<clamped_index>(1, 64, 40, 40, 40) ||
         check_device<shared_counter>(1, 40, 40, 40, 40) ||
         check_device<vector_loads>(1, 40, 80, 80, 80);
}
