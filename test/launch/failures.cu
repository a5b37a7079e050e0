// An error in a derivative reaches the program as the primal's would, or stops it with a message.
// RUN: %emu -O1 -w -fpass-plugin=%plugin %s -o %t
// RUN: %t shape | FileCheck %s --check-prefix=SHAPE
// RUN: not --crash %t fault 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: not --crash env ADPASS_EMU_FAIL_ALLOCATION=3 %t save 2>&1 | FileCheck %s --check-prefix=SAVE
// RUN: not --crash %t missing 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: not --crash %t dynamic 2>&1 | FileCheck %s --check-prefix=DYNAMIC
// RUN: %t constant 2>&1 | FileCheck %s --check-prefix=CONSTANT
#include "launch.cuh"
#include <string>

AD_DIFFERENTIABLE __global__ void square(const double *in, double *out, size_t at) {
  out[at] = in[at] * in[at];
}

AD_DIFFERENTIABLE __global__ void fenced(double *data) {
  *data *= *data;
  __threadfence();
}

void run(double *data, int threads, size_t at) {
  square<<<1, threads>>>(data, data, at);
  std::printf("%s\n", cudaGetErrorName(cudaGetLastError()));
}

void run_fenced(double *data) { fenced<<<1, 1>>>(data); }
void run_large(double *data) { square<<<1, 1, 200 << 10>>>(data, data, 0); }

void through(double *data, double *scratch) {
  square<<<1, 1>>>(data, scratch, 0);
  square<<<1, 1>>>(scratch, data, 0);
}

int main(int, char **arguments) {
  const std::string name = arguments[1];
  const check::Array ones(1 << 19, 1.0);
  const OnDevice x(ones.data(), ones.size()), dx(ones.data(), ones.size());
  if (name == "shape") {
    // SHAPE-COUNT-2: cudaErrorInvalidConfiguration
    // SHAPE: shadow 1
    __fwddiff<void>((void *)run, x.data, dx.data, 2000, size_t{0});
    __autodiff<void>((void *)run, x.data, dx.data, 2000, size_t{0});
    double shadow = 0;
    cudaMemcpy(&shadow, dx, sizeof shadow, cudaMemcpyDeviceToHost);
    std::printf("shadow %g\n", shadow);
  }
  // FAULT: ADPass: {{.*}}illegal memory access
  // SAVE: ADPass: cudaMalloc, to save the whole of an allocation {{.*}} failed
  if (name == "fault" || name == "save")
    __autodiff<void>((void *)run, x.data, dx.data, 1, name == "fault" ? size_t{1} << 40 : 0);
  // MISSING: ADPass: the kernel 'fenced(double*)' has no derivative {{.*}}synchronising threads
  if (name == "missing")
    __autodiff<void>((void *)run_fenced, x.data, dx.data);
  // DYNAMIC: ADPass: the kernel {{.*}} can be launched, but its derivative can't
  if (name == "dynamic") {
    cudaFuncSetAttribute(square, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10);
    __fwddiff<void>((void *)run_large, x.data, dx.data);
  }
  // CONSTANT: ADPass: warning: the kernel {{.*}} writes numbers to memory with no shadow
  if (name == "constant")
    __autodiff<void>((void *)through, x.data, dx.data, ad_const, OnDevice(1).data);
}
