// A kernel that takes a descent step right after its request, so no sum may be put off until the
// kernel ends. Each block has a parameter of its own, which all its threads read.
//
// RUN: %check %s
#include "check.cuh"

__device__ void residual(const double *weight, double *y, int i) { *y = *weight * *weight * i; }

__global__ void descend(double *weights, double *gradients) {
  double *weight = weights + blockIdx.x, *gradient = gradients + blockIdx.x;
#if defined(SELF_CHECK)
  atomicAdd(gradient, 2 * *weight * threadIdx.x);
#elif defined(__CUDA_ARCH__)
  double y, dy = 1;
  __autodiff<void>((void *)residual, ad_dup, weight, gradient, ad_dup, &y, &dy, ad_const,
                   (int)threadIdx.x);
#endif
  __syncthreads();
  if (threadIdx.x == 0)
    *weight -= 1e-4 * *gradient;
}

int main() {
  double host[4] = {1, 2, 0, 0}, *device;
  check::require(cudaMalloc(&device, sizeof host));
  check::require(cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice));
  descend<<<2, 100>>>(device, device + 2);
  check::require(cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost));
  check::require(cudaFree(device));
  return check::differs("weight", 0, host[0], 0.01) | check::differs("weight", 1, host[1], 0.02);
}
