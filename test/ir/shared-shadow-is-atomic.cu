// Threads may gather the same element, so its gradient is added atomically.
//
// RUN: %each_level %device_ir %level -nocudainc -nocudalib %s | FileCheck %s
// RUN: %each_level %ptx %level -nocudainc -nocudalib %s > %t.ptx && \
// RUN:   FileCheck %s --check-prefix=PTX < %t.ptx && %ptxas %t.ptx -o %t.cubin
//
// CHECK: atomicrmw fadd ptr addrspace(1) {{.*}} monotonic
// PTX: {{(atom|red)}}.{{.*}}global.add.f32
#include "Inputs/kernel.cuh"

__device__ float square(const float *table, int i) { return table[i] * table[i]; }

__global__ void gather(const float *table, float *gradient, const int *indices) {
  __autodiff((void *)square, ad_dup, table, gradient, ad_const, indices[thread_index()]);
}
