// A kernel may be defined in another file, and a function there may overwrite what it has read. Its
// variants can also be launched by name.
// RUN: %emu -O1 -fpass-plugin=%plugin -DKERNELS -c %s -o %t.o -Wno-unused-command-line-argument
// RUN: %check %s -O2 %t.o
// RUN: %ptx -O2 -DKERNELS %s > %t.ptx && %ptxas %t.ptx -o /dev/null && FileCheck %s < %t.ptx
// UNSUPPORTED: gpu
#include "launch.cuh"

struct Scaling {
  double slope;
  double *data;
};

extern "C" AD_DIFFERENTIABLE __global__ void apply(Scaling f, const double *factors, int n);
void rewrite_factors();
extern double *factors_on_device;

// CHECK-LABEL: .entry apply__forward(
// CHECK-NEXT: .b8 apply__forward_param_0[16],
// CHECK-NEXT: .u64 {{.*}}_param_1,
// CHECK-NEXT: .u32 {{.*}}_param_2,
// CHECK-NEXT: .b8 {{.*}}_param_3[16],
// CHECK-NEXT: .u64 {{.*}}_param_4{{$}}
// CHECK-LABEL: .entry apply__reverse(
// CHECK-NEXT: .b8 apply__reverse_param_0[16],
// CHECK-NEXT: .u64 {{.*}}_param_1,
// CHECK-NEXT: .u32 {{.*}}_param_2,
// CHECK-NEXT: .b8 {{.*}}_param_3[16],
// CHECK-NEXT: .u64 {{.*}}_param_4,
// CHECK-NEXT: .u64 {{.*}}_param_5{{$}}
#ifdef KERNELS
extern "C" __global__ void apply(Scaling f, const double *factors, int n) {
  if (const int i = thread_index(); i < n)
    f.data[i] *= f.slope * factors[i];
}

double *factors_on_device;
void rewrite_factors() { cudaMemset(factors_on_device, 0, sizeof(double)); }
#else
void pipeline(const double *x, double *y, int n) {
  const check::Array twos(n, 2.0);
  const OnDevice data(x + 1, n);
  cudaMemcpy(factors_on_device, twos.data(), data.bytes, cudaMemcpyHostToDevice);
  apply<<<1, 32>>>({x[0] * x[0], data}, factors_on_device, n);
  rewrite_factors();
  data.download(y);
}

int main() {
  const OnDevice factors(10);
  factors_on_device = factors;
  return check_host<pipeline>(10, 11, 10);
}
#endif
