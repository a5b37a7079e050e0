// Host code converts and copies 16-bit numbers, and passes them to kernels and requests by value.
// RUN: %check %s -O0
// RUN: %check %s -O2 -DNUMBER=__nv_bfloat16
//
// Without optimisation, ptxas gets the low byte wrong when a half is stored byte by byte.
// RUN: %device_ir -O0 %s | not grep 'store half.* align 1$'
#include "half.cuh"
#include "launch.cuh"

using T = NUMBER;
using P = Pair<T>;

AD_DIFFERENTIABLE __global__ void axpy(T a, const T *x, T *y) {
  y[threadIdx.x] += a * x[threadIdx.x];
}

AD_DIFFERENTIABLE __global__ void shift(P by, P *y) { y[threadIdx.x] += by; }

void launches(const T *x, T *y) {
  const OnDevice<T> in(x, 6), out(x + 6, 6), copy(6);
  axpy<<<1, 6>>>(x[1], in, out);
  shift<<<1, 3>>>(P(x[2], x[3]), reinterpret_cast<P *>(out.data));
  cudaMemcpy(copy, out, out.bytes, cudaMemcpyDeviceToDevice);
  copy.download(y);
}

// No instruction touches the numbers, so only the parameters' types tell what they are.
void only_copies(const T *x, T *y) {
  void *staged;
  cudaMalloc(&staged, 5 * sizeof(T));
  cudaMemcpy(staged, x, 5 * sizeof(T), cudaMemcpyHostToDevice);
  cudaMemcpy(y, staged, 5 * sizeof(T), cudaMemcpyDeviceToHost);
  cudaFree(staged);
}

void host_arithmetic(const T *x, T *y) {
  const P product = P(x[0], x[1]) * P(x[2], x[3]);
  y[0] = __low2float(product) - 2.0F * float(x[4]);
  y[1] = double(product.y) + double(x[5]);
  y[2] = __habs(x[0] - T(8)) * -x[1];
  y[3] = __hmax(x[2] + T(8), x[3]) / T(2);
}

__host__ __device__ T square(T x, float scale) { return x * x * T(scale); }

__host__ __device__ void by_value(float *out) {
  out[0] = __fwddiff<T>((void *)square, T(3), T(2), ad_const, 5.0F);
  out[1] = __autodiff<T>((void *)square, T(3), ad_const, 5.0F);
  out[2] = __autodiff<float>((void *)square, ad_const, T(3), 5.0F, 2.0F);
}

__global__ void by_value_on_device(float *out) { by_value(out); }

int requests_take_values() {
  const OnDevice<float> device(3);
  float got[6];
  by_value(got);
  by_value_on_device<<<1, 1>>>(device);
  device.download(got + 3);
  return check::differs("by value", {got, got + 6}, {60, 30, 18, 60, 30, 18});
}

int main() {
  using exact::on_host;
  return on_host<T, launches>(12, 6) | on_host<T, only_copies>(5, 5) |
         on_host<T, host_arithmetic>(6, 4) | requests_take_values();
}
