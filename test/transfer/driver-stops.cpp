// What only shows at run time stops the program: a shadow that can't be allocated, and a CUDA array
// in a struct of parameters. Constants may go to an array, and a copy that is invalid just fails.
//
// REQUIRES: cuda
// RUN: %each_level %emu_driver %level %s -o %t && env ADPASS_EMU_LEAKS=1 %t constants && \
// RUN:   env ADPASS_EMU_FAIL_ALLOCATION=3 not --crash %t constants 2>&1 | \
// RUN:     FileCheck %s --check-prefix=SHADOW && \
// RUN:   not --crash %t active 2>&1 | FileCheck %s --check-prefix=TO && \
// RUN:   not --crash %t read 2>&1 | FileCheck %s --check-prefix=FROM
//
// SHADOW: ADPass: cuMemAlloc_v2 failed in a derivative with error 2
// TO: ADPass: active memory is copied to a CUDA array
// FROM: ADPass: a 2D or 3D copy from a CUDA array
#include "expect.h"
#include <cuda.h>

template <class... Args> void __autodiff(void *, Args...);

static CUresult upload(CUarray array, const float *from, size_t pitch) {
  CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST, .dstMemoryType = CU_MEMORYTYPE_ARRAY};
  copy.srcHost = from;
  copy.srcPitch = pitch;
  copy.dstArray = array;
  copy.WidthInBytes = sizeof(float);
  copy.Height = 2;
  return cuMemcpy2D(&copy);
}

static void download(CUdeviceptr to, CUarray array) {
  CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_ARRAY,
                        .dstMemoryType = CU_MEMORYTYPE_DEVICE};
  copy.srcArray = array;
  copy.dstDevice = to;
  copy.dstPitch = copy.WidthInBytes = sizeof(float);
  copy.Height = 2;
  cuMemcpy2D(&copy);
}

static float product(const float *x, CUarray array, char mode) {
  static const float table[2] = {1, 2};
  float back[2];
  CUdeviceptr device;
  cuMemAlloc(&device, sizeof back);
  cuMemcpyHtoD(device, x, sizeof back);
  if (upload(array, mode == 'a' ? x : table, sizeof *x) || !upload(array, x, 1))
    return 0;
  if (mode == 'r')
    download(device, array);
  cuMemcpyDtoH(back, device, sizeof back);
  cuMemFree(device);
  return back[0] * back[1];
}

int main(int, char **argv) {
  const CUDA_ARRAY_DESCRIPTOR shape = {1, 2, CU_AD_FORMAT_FLOAT, 1};
  CUarray array;
  cuArrayCreate(&array, &shape);
  float x[2] = {3, 5}, gradient[2] = {};
  __autodiff((void *)product, ad_dup, x, gradient, ad_const, array, ad_const, argv[1][0]);
  EXPECT(gradient[0], 5);
  EXPECT(gradient[1], 3);
  cuArrayDestroy(array);
  return failures;
}
