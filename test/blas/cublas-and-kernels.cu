// A recurrent layer. cuBLAS and a kernel overwrite what the other has read, and the handle is
// destroyed before the reverse sweep begins.
// REQUIRES: gpu
// RUN: %check %s -lcublas
#include "launch.cuh"
#include <cublas_v2.h>

__attribute__((annotate("ad_differentiable"))) __global__ void squash(const double *z, double *h) {
  h[thread_index()] = tanh(z[thread_index()]);
}

static void layers(const double *x, double *y, int n) {
  cublasHandle_t handle;
  cublasCreate(&handle);
  OnDevice<> weights(x, n * n), h(x + n * n, 2 * n), z(2 * n);
  const double one = 1, zero = 0;
  for (int step = 0; step < 3; ++step) {
    cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, 2, n, &one, weights, n, h, n, &zero, z, n);
    squash<<<2, n>>>(z, h);
    cublasDger(handle, n, n, &one, h, 1, z + n, 1, weights, n);
  }
  h.download(y);
  cublasDestroy(handle);
}

int main() { return CHECK_PIPELINE(layers, 3, 15, 6); }
