// The gradient of a scalar that every thread reads is summed over the warp by shuffles, and over
// the block in shared memory.
//
// RUN: %each_level %ptx %level -nocudainc -nocudalib %s > %t.ptx && \
// RUN:   FileCheck %s < %t.ptx && %ptxas %t.ptx -o %t.cubin
//
// CHECK-DAG: .shared {{.*}}adpass_block_sums
// CHECK-DAG: shfl.sync.bfly
// CHECK-DAG: {{(atom|red)}}.{{.*}}global.add.f32
#include "Inputs/kernel.cuh"

__device__ float amplify(const float *gain, float sample) { return *gain * sample; }

__global__ void gain_gradient(const float *gain, float *gradient, const float *signal) {
  __autodiff((void *)amplify, ad_dup, gain, gradient, ad_const, signal[thread_index()]);
}
