// A shared scalar's gradient is still summed over the block when the request is unmarked, sits in
// a grid-stride loop, is followed by an unrelated store, or is one of two.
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
