// The caller's device memory comes as a CUdeviceptr: with a shadow, without one, or in a struct.
//
// REQUIRES: cuda
// RUN: %check_driver %s
#include "expect.h"
#include <array>
#include <cuda.h>

template <class... Args> void __autodiff(void *, Args...);
template <class... Args> double __fwddiff(void *, Args...);

using Pair = std::array<double, 2>;

static CUdeviceptr upload(Pair values) {
  CUdeviceptr device;
  cuMemAlloc(&device, sizeof values);
  cuMemcpyHtoD(device, values.data(), sizeof values);
  return device;
}

static Pair download(CUdeviceptr device) {
  Pair values;
  cuMemcpyDtoH(values.data(), device, sizeof values);
  return values;
}

static double product(CUdeviceptr x, CUdeviceptr weights, CUdeviceptr scratch) {
  cuMemcpyDtoD(scratch, x, sizeof(Pair));
  const Pair back = download(scratch);
  return download(weights)[1] * back[0] * back[1];
}

struct Buffers {
  CUdeviceptr x, scratch;
};

static double product_of(const Buffers *buffers, CUdeviceptr weights) {
  return product(buffers->x, weights, buffers->scratch);
}

static void gradient(CUdeviceptr x, CUdeviceptr dx, CUdeviceptr weights, CUdeviceptr scratch,
                     CUdeviceptr dscratch) {
  __autodiff((void *)product, ad_dup, x, dx, weights, ad_dup, scratch, dscratch);
}

int main() {
  CUcontext context;
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context))
    return 1;
  const CUdeviceptr x = upload({3, 5}), direction = upload({10, 1}), weights = upload({0, 2});
  const CUdeviceptr scratch = upload({});
  EXPECT(__fwddiff((void *)product, ad_dup, x, direction, weights, ad_dup, scratch, upload({})),
         106);

  const CUdeviceptr dx = upload({}), curvature = upload({});
  __fwddiff((void *)gradient, ad_dup, x, direction, ad_dup, dx, curvature, weights, ad_dup, scratch,
            upload({}), ad_dup, upload({}), upload({}));
  EXPECT(download(dx)[0], 10);
  EXPECT(download(dx)[1], 6);
  EXPECT(download(curvature)[0], 2);
  EXPECT(download(curvature)[1], 20);

  const Buffers buffers{x, scratch}, shadows{dx, upload({})};
  __autodiff((void *)product_of, &buffers, &shadows, weights);
  EXPECT(download(dx)[0], 20);
  EXPECT(download(dx)[1], 12);
  return failures;
}
