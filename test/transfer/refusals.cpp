// The copies and fills that have no rule are refused by name, and so is device memory with no
// shadow.
//
// REQUIRES: cuda
// RUN: %refuse %s %cuda_headers
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <string.h>

extern int ad_const, ad_dup;
template <class... Args> void __autodiff(void *, Args...);

template <void use(CUdeviceptr, float *, void *)> static float staged(float *x, void *handle) {
  CUdeviceptr device;
  float back;
  cuMemAlloc(&device, sizeof back);
  cuMemcpyHtoD(device, x, sizeof back);
  use(device, x, handle);
  cuMemcpyDtoH(&back, device, sizeof back);
  return back * *x;
}

// CHECK-DAG: :[[@LINE+2]]:{{.*}}active data is passed to 'cuMemcpyDtoA_v2', for which no derivative
static void device_to_array(CUdeviceptr device, float *, void *array) {
  cuMemcpyDtoA(static_cast<CUarray>(array), 0, device, 4);
}

// CHECK-DAG: :[[@LINE+2]]:{{.*}}active data is passed to 'cudaMemcpy2DToArray', for which no
static void host_to_array(CUdeviceptr, float *x, void *array) {
  cudaMemcpy2DToArray(static_cast<cudaArray_t>(array), 0, 0, x, 4, 4, 1, cudaMemcpyDefault);
}

// CHECK-DAG: :[[@LINE+2]]:{{.*}}'cuMemcpyAtoD_v2' can't be differentiated
static void from_array(CUdeviceptr device, float *, void *array) {
  cuMemcpyAtoD(device, static_cast<CUarray>(array), 0, 4);
}

#if CUDA_VERSION >= 13000
#define FAILED_INDEX
#else
#define FAILED_INDEX nullptr,
#endif

// CHECK-DAG: :[[@LINE+4]]:{{.*}}'cuMemcpyBatchAsync{{.*}}' can't be differentiated
static void batch(CUdeviceptr device, float *x, void *stream) {
  CUdeviceptr from = reinterpret_cast<CUdeviceptr>(x);
  size_t bytes = 4;
  cuMemcpyBatchAsync(&device, &from, &bytes, 1, nullptr, nullptr, 0,
                     FAILED_INDEX static_cast<CUstream>(stream));
}

// CHECK-DAG: :[[@LINE+4]]:{{.*}}memory is filled with the bits of an active number
static void fill_with_number(CUdeviceptr device, float *x, void *) {
  unsigned bits;
  memcpy(&bits, x, sizeof bits);
  cuMemsetD32(device, bits, 1);
}

// CHECK-DAG: :[[@LINE+4]]:{{.*}}error: {{.*}}an address that is given as an integer
static float through_constant(float *x, CUdeviceptr scratch) {
  float back;
  cuMemcpyHtoD(scratch, x, sizeof back);
  cuMemcpyDtoH(&back, scratch, sizeof back);
  return back * back;
}

void requests(float *x, float *dx, void *handle, CUdeviceptr scratch) {
  __autodiff((void *)through_constant, x, dx, scratch);
  __autodiff((void *)staged<device_to_array>, ad_dup, x, dx, ad_const, handle);
  __autodiff((void *)staged<host_to_array>, ad_dup, x, dx, ad_const, handle);
  __autodiff((void *)staged<from_array>, ad_dup, x, dx, ad_const, handle);
  __autodiff((void *)staged<batch>, ad_dup, x, dx, ad_const, handle);
  __autodiff((void *)staged<fill_with_number>, ad_dup, x, dx, ad_const, handle);
}
