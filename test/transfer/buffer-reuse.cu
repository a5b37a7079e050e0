// One device buffer and one host buffer are overwritten in every round. The first upload is dead,
// and a constant replaces one element each time.
//
// RUN: %check %s
#include "check.cuh"

void pipeline(const double *x, double *y, int n) {
  const size_t bytes = n * sizeof(double);
  const double boundary = 0.5;
  std::vector<double> host(x, x + n);
  double *device;
  cudaMalloc(&device, bytes);
  cudaMemcpy(device, x + n, bytes, cudaMemcpyHostToDevice);
  for (int round = 0; round < 4; ++round) {
    cudaMemcpy(device, host.data(), bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(device + round, &boundary, sizeof boundary, cudaMemcpyHostToDevice);
    for (int i = 0; i < n; ++i)
      y[i] += host[i] * host[i];
    cudaMemcpy(host.data(), device, bytes, cudaMemcpyDeviceToHost);
    for (int i = 0; i < n; ++i)
      host[i] = std::cos(host[i] * x[n + i]);
  }
  cudaFree(device);
}

int main() { return check_host<pipeline>(64, 128, 64); }
