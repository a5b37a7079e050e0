// A loop of unknown length whose state is the thread's own is checkpointed in local memory.
//
// RUN: %each_level %ptx %level -nocudainc -nocudalib %s > %t.ptx && \
// RUN:   FileCheck %s --implicit-check-not=malloc < %t.ptx && %ptxas %t.ptx -o %t.cubin
//
// CHECK: .local {{.*}}__local_depot
#include "Inputs/kernel.cuh"

__device__ float settle(const float *rate, int i) {
  float z = 1;
  while (z > 1e-3f)
    z -= rate[i] * z * z;
  return z;
}

__global__ void rate_gradient(const float *rate, float *gradient) {
  __autodiff((void *)settle, ad_dup, rate, gradient, ad_const, thread_index());
}
