// A shared scalar's gradient is still summed over the block when the request is unmarked, sits in
// a grid-stride loop, is followed by an unrelated store, is one of two, or has barriers.
//
// RUN: %each_level %ptx %level -nocudainc -nocudalib %s | FileCheck %s
#include "Inputs/kernel.cuh"

__device__ double term(const double *x, int i) { return *x * *x * i; }

// CHECK-LABEL: .entry {{.*}}grid_stride
// CHECK: adpass_block_sums
__global__ void grid_stride(double *x, double *dx, int n, int stride) {
  for (int i = thread_index(); i < n; i += stride)
    __autodiff((void *)term, x, dx, i);
}

// CHECK-LABEL: .entry {{.*}}store_after
// CHECK: adpass_block_sums
__global__ void store_after(double *__restrict__ x, double *__restrict__ dx,
                            double *__restrict__ done) {
  __autodiff((void *)term, x, dx, thread_index());
  done[thread_index()] = 1;
}

// CHECK-LABEL: .entry {{.*}}two_requests
// CHECK: adpass_block_sums
__global__ void two_requests(double *x, double *dx, double *z, double *dz) {
  __autodiff((void *)term, x, dx, thread_index());
  __autodiff((void *)term, z, dz, thread_index());
}

__device__ double rotated(const double *x, int n) {
  static __attribute__((shared)) double tile[32];
  const int t = __nvvm_read_ptx_sreg_tid_x();
  double sum = 0;
  for (int trip = 0; trip < n; ++trip) {
    tile[t] = *x * trip;
    __syncthreads();
    sum += tile[31 - t] * tile[t];
    __syncthreads();
  }
  return sum;
}

// All threads make the same trips, so they needn't count each other at a barrier.
// CHECK-LABEL: .entry {{.*}}with_barriers
// CHECK-NOT: {{adpass_votes|malloc}}
// CHECK: adpass_block_sums
// CHECK-NOT: {{adpass_votes|malloc}}
__global__ void with_barriers(double *x, double *dx, int n) {
  __autodiff((void *)rotated, x, dx, n);
}
