// A shadow that is the thread's own variable needs no atomic, and neither does a local array's.
//
// RUN: %each_level %device_ir %level -nocudainc -nocudalib %s | \
// RUN:   FileCheck %s --implicit-check-not=atomicrmw --implicit-check-not=shfl
// RUN: %each_level %ptx %level -nocudainc -nocudalib %s > %t.ptx && %ptxas %t.ptx -o %t.cubin
//
// CHECK: define {{.*}} @slopes(
#include "Inputs/kernel.cuh"

__device__ float pick(const float *x, int i) {
  const float products[2] = {x[0] * x[1], x[1] * x[1]};
  return products[i & 1] * x[i & 1];
}

extern "C" __global__ void slopes(const float *in, float *out) {
  const int i = thread_index();
  float x[2] = {in[i], in[i + 1]}, dx[2] = {0, 0};
  __autodiff((void *)pick, ad_dup, x, dx, ad_const, i);
  out[i] = dx[0] + dx[1];
}
