// What the compiler says about launches and marked kernels that it can't differentiate.
// RUN: not %device_ir -O1 -g -fno-caret-diagnostics %s 2>&1 | FileCheck %s --check-prefix=DEVICE
// RUN: not %host_ir -O1 -g -fno-caret-diagnostics -Xclang -fcuda-include-gpubinary -Xclang %s \
// RUN:   %s 2>&1 | FileCheck %s --check-prefix=HOST
#include "launch.cuh"

AD_DIFFERENTIABLE __global__ void link(double **rows, double *data) {
  // DEVICE-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}can't store pointers for later launches
  rows[threadIdx.x] = data + threadIdx.x;
}

AD_DIFFERENTIABLE __global__ void cast_away(const double *data) {
  // DEVICE-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}a parameter whose type tells the host that it
  *const_cast<double *>(data) *= 2;
}

AD_DIFFERENTIABLE __global__ void by_number(size_t address) {
  // DEVICE-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}reaches a marked kernel in an integer
  *reinterpret_cast<double *>(address) *= 2;
}

AD_DIFFERENTIABLE __global__ void fenced(double *data) {
  data[0] *= 2;
  // DEVICE-DAG: warning: {{.*}}forward mode only: reverse mode can't undo this way of synchronising
  __threadfence();
  data[1] *= 2;
}

AD_DIFFERENTIABLE __global__ void compact(const double *in, double *out, int *count) {
  // DEVICE-DAG: warning: {{.*}}right only if the result doesn't depend on the order of the threads
  out[atomicAdd(count, 1)] = in[threadIdx.x];
}

AD_DIFFERENTIABLE __global__ void maximum(const int *key, const float *in, float *best) {
  int *word = reinterpret_cast<int *>(best), found = 0, guess;
  do {
    guess = found;
    if (key[threadIdx.x] || __int_as_float(guess) >= in[threadIdx.x])
      break;
    // DEVICE-DAG: error: {{.*}}of the atomic operations on active data
    found = atomicCAS(word, guess, __float_as_int(in[threadIdx.x]));
  } while (found != guess);
}

AD_DIFFERENTIABLE __global__ void looks_first(const float *in, float *best) {
  const float own = in[threadIdx.x];
  // DEVICE-DAG: :[[@LINE+1]]:{{.*}}warning: {{.*}}forward mode only: {{.*}}which thread won
  if (own <= *best)
    return;
  int *word = reinterpret_cast<int *>(best), found = 0, guess;
  do {
    guess = found;
    found = atomicCAS(word, guess, __float_as_int(fmaxf(__int_as_float(guess), own)));
  } while (found != guess);
}

__device__ double total;
__device__ double add_to_total(double x) {
  // DEVICE-DAG: warning: {{.*}}the variable 'total' is used before it is set
  return total += x * x;
}
__global__ void repeated(double *out) { *out = __fwddiff<double>((void *)add_to_total, 3.0, 1.0); }

AD_DIFFERENTIABLE __global__ void words(int4 *to, const int4 *from) { *to = *from; }
__global__ void count(int *counter) { ++*counter; }

void as_integers(double *data) {
  // HOST-DAG: :[[@LINE+1]]:{{.*}}warning: {{.*}}is given active numbers as integers
  words<<<1, 1>>>(reinterpret_cast<int4 *>(data + 2), reinterpret_cast<int4 *>(data));
  // HOST-DAG: :[[@LINE+1]]:{{.*}}warning: {{.*}}may use a device variable that is active
  count<<<1, 1>>>(OnDevice<int>(1));
}

__global__ void unmarked(double *data, double factor) { data[threadIdx.x] *= factor; }

void on_active_memory(double *data) {
  // HOST-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}'unmarked(double*, double)' {{.*}}add AD_DIFF
  unmarked<<<1, 1>>>(data, 2);
}

void with_active_value(double *data, double factor) {
  // HOST-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}is launched on active data
  unmarked<<<1, 1>>>(data, factor);
}

void by_function(double *data) {
  void *arguments[] = {&data};
  // HOST-DAG: error: {{.*}}launch a marked kernel with <<<>>>
  cudaLaunchKernel((void *)fenced, 1, 1, arguments, 0, nullptr);
}

// HOST-DAG: error: {{.*}}a launch can be differentiated in one direction at a time
// HOST-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}differentiated once, or by forward over reverse
void marked(double *data) { fenced<<<1, 1>>>(data); }
void tangent(double *data, double *d) { __fwddiff<void>((void *)marked, data, d); }

void requests(double *p, double *q, double *r, double *s) {
  __autodiff<void>((void *)on_active_memory, p, q);
  __fwddiff<void>((void *)with_active_value, ad_const, p, ad_dup, 1.0, 1.0);
  __autodiff<void>((void *)as_integers, p, q);
  __autodiff<void>((void *)by_function, p, q);
  __fwddiff<void>((void *)marked, ad_width, 2, p, q, r);
  __fwddiff<void>((void *)tangent, p, q, r, s);
}
