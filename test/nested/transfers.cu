// Forward over reverse, and two directions, through the CUDA runtime's copies and fills.
// RUN: %check %s
#define NESTED
#include "check.cuh"

void pipeline(const double *x, double *y, int n) {
  const size_t bytes = n * sizeof(double);
  std::vector<double> host(n);
  for (int i = 0; i < n; ++i)
    host[i] = x[i] * x[(i + 1) % n];
  double *device;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&device, 2 * bytes);
  cudaMemcpy(device, host.data(), bytes, cudaMemcpyHostToDevice);
  cudaMemcpyAsync(device + n, device, bytes, cudaMemcpyDeviceToDevice, stream);
  cudaMemsetAsync(device + n + 1, 0, sizeof(double), stream);
  cudaStreamSynchronize(stream);
  cudaMemcpy(host.data(), device + n / 2, bytes, cudaMemcpyDeviceToHost);
  for (int i = 0; i < n; ++i)
    y[i] = host[i] * host[i];
  cudaFree(device);
  cudaStreamDestroy(stream);
}

int main() { return check_host<pipeline>(8, 8, 8); }
