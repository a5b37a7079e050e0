// A kernel that reads other threads' gradients after a barrier can't wait for a sum over the block.
//
// RUN: %each_level %ptx %level -nocudainc -nocudalib %s > %t.ptx && \
// RUN:   FileCheck %s --implicit-check-not=adpass_block_sums < %t.ptx && %ptxas %t.ptx -o %t.cubin
//
// CHECK: shfl.sync.bfly
#include "Inputs/kernel.cuh"

__device__ float amplify(const float *gain, float sample) { return *gain * sample; }

__global__ void gain_gradient(const float *gain, float *gradient, float *signal) {
  const int i = thread_index();
  __autodiff((void *)amplify, ad_dup, gain, gradient, ad_const, signal[i]);
  __syncthreads();
  signal[i] = *gradient;
}
