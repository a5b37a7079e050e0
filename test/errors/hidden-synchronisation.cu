// Reverse mode refuses synchronisation between threads that it can't see or can't undo.
//
// RUN: %each_level not %ptx %level -g -fno-caret-diagnostics -nocudainc -nocudalib %s 2>&1 | \
// RUN:   FileCheck %s --implicit-check-not='Stack dump'
#include "../ir/Inputs/kernel.cuh"

__device__ void barrier() { __syncthreads(); }
__device__ void (*hook)() = barrier;

__device__ void through_pointer(const double *x, double *y, int i) {
  y[i] = x[i] * x[i];
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}can't see whether this call synchronises threads
  hook();
  y[64 + i] = y[63 - i] * x[i];
}

__device__ void in_assembly(const double *x, double *y, int i) {
  y[i] = x[i] * x[i];
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}can't undo this way of synchronising threads
  asm volatile("bar.arrive 1, 64;");
  y[64 + i] = y[63 - i] * x[i];
}

__device__ int finished;

__device__ void last_thread_goes_on(const double *x, double *y, int i) {
  y[i] = x[i] * x[i];
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}can't undo this way of synchronising threads
  __nvvm_membar_gl();
  if (__nvvm_atom_add_gen_i(&finished, 1) == 63)
    y[64] = y[0] * y[63];
}

__global__ void gradients(double *x, double *dx, double *y, double *dy) {
  __autodiff((void *)through_pointer, x, dx, y, dy, thread_index());
  __autodiff((void *)in_assembly, x, dx, y, dy, thread_index());
  __autodiff((void *)last_thread_goes_on, x, dx, y, dy, thread_index());
}
