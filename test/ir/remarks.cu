// -Rpass=adpass tells, by source line, how gradients are added and what the loops keep.
//
// RUN: %ptx -O2 -nocudainc -nocudalib -Rpass=adpass %s 2>&1 > %t.ptx | FileCheck %s
// RUN: FileCheck %s --check-prefix=PTX < %t.ptx
//
// PTX-DAG: red.add.v2.f32
// PTX-DAG: prefetch.global.L2
#include "Inputs/kernel.cuh"

__device__ float model(const float *w, float *x, const int *index, int n) {
  const int i = thread_index();
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} added by an atomic in each thread
  float z = x[i];
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} stores nothing; each trip is recomputed
  for (int j = 0; j < n; ++j)
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} over the warp, {{.*}} batch of 16
    z += w[2 * j] * w[2 * j + 1];
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} checkpoints: 80 states of 4 bytes
  for (int j = 0; j < n; ++j)
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} over the warp and the block
    z *= z * w[n];
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} lanes that crowd {{.*}} batch of 2
  return z * w[index[i]] * w[index[i] + 1];
}

__device__ float in_place(float *x, int n) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} stores 4 bytes a trip on the tape
  for (int j = 0; j < n; ++j)
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} stored on the tape, in 4 bytes
    x[j] = x[j] * x[j];
  return x[0];
}

__global__ void first(const float *w, float *dw, float *x, float *dx, const int *index, int n) {
  __autodiff((void *)model, w, dw, x, dx, ad_const, index, n);
}

__global__ void second(int n) {
  float x[8] = {1, 2}, dx[8] = {};
  // CHECK-DAG: shadow is the thread's own
  __autodiff((void *)in_place, x, dx, n);
}
