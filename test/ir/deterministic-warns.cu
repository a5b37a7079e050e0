// Deterministic mode says where it can't promise the same bits, and nowhere else.
//
// RUN: %each_level %ptx %level -g -nocudainc -nocudalib -mllvm -adpass-deterministic %s \
// RUN:   2>&1 > %t.ptx | FileCheck %s --implicit-check-not=warning:
#include "Inputs/kernel.cuh"

__device__ float own(const float *x, const float *a, int i) { return x[2 * i] * x[2 * i + 1] * *a; }

__global__ void promised(const float *x, float *dx, const float *a, float *da, int n) {
  const int threads = __nvvm_read_ptx_sreg_nctaid_x() * __nvvm_read_ptx_sreg_ntid_x();
  for (int i = thread_index(); i < n; i += threads)
    __autodiff((void *)own, x, dx, a, da, i);
}

// CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: {{.*}} may differ {{.*}}'gather
__device__ float at(const float *x, int i) { return x[i]; }

__global__ void gather(const float *x, float *dx, const int *index) {
  __autodiff((void *)at, x, dx, index[thread_index()]);
}

__device__ float pair(const float *x, int i) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: {{.*}}'neighbours
  const float left = x[i];
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: {{.*}}'neighbours
  return left * x[i + 1];
}

__global__ void neighbours(const float *x, float *dx) {
  __autodiff((void *)pair, x, dx, thread_index());
}

// CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: {{.*}}'read_at_once
__device__ float first(const float *x, int i) { return *x * i; }

__global__ void read_at_once(const float *x, float *dx, float *out) {
  __autodiff((void *)first, x, dx, thread_index());
  __syncthreads();
  *out = *dx;
}

__attribute__((annotate("ad_differentiable"))) __global__ void
histogram(const float *x, const int *bin, float *sums) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: {{.*}} add numbers atomically
  __nvvm_atom_add_gen_f(&sums[bin[thread_index()]], x[bin[thread_index()]]);
}

// CHECK-DAG: warning: {{.*}}'swaps{{.*}} this shared memory
__attribute__((annotate("ad_differentiable"))) __global__ void swaps(float *x, int steps) {
  static __attribute__((shared)) float one[64], other[64];
  const int t = __nvvm_read_ptx_sreg_tid_x();
  float *now = one, *next = other;
  now[t] = x[thread_index()];
  for (int step = 0; step < steps; ++step) {
    __syncthreads();
    next[t] = now[t] * now[(t + 1) % 64];
    float *old = now;
    now = next, next = old;
  }
  x[thread_index()] = now[t];
}

struct Tagged {
  float values[8];
  int tag;
};

__device__ float pick(float x, int i) {
  static __attribute__((shared)) Tagged common;
  if (!i)
    common = {{x, x * x}, 1};
  __syncthreads();
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} warning: {{.*}}'copies_struct
  const Tagged copy = common;
  return copy.values[i % 8] * copy.tag;
}

__global__ void copies_struct(float x) { __autodiff((void *)pick, x, thread_index()); }
