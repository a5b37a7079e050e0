// cudaMemset and cudaMemsetAsync clear parts of an active buffer, which cuts their derivatives.
//
// RUN: %check %s
#include "check.cuh"

void pipeline(const double *x, double *y, int n) {
  const size_t bytes = n * sizeof(double);
  std::vector<double> before(n), after(n);
  double *device;
  cudaMalloc(&device, bytes);
  cudaMemcpy(device, x, bytes, cudaMemcpyHostToDevice);
  cudaMemset(device + 10, 0, 25 * sizeof(double));
  cudaMemcpy(before.data(), device, bytes, cudaMemcpyDeviceToHost);
  cudaMemsetAsync(device + n / 2, 0, n / 4 * sizeof(double));
  cudaMemcpy(after.data(), device, bytes, cudaMemcpyDeviceToHost);
  cudaFree(device);
  for (int i = 0; i < n; ++i)
    y[i] = std::exp(before[i]) + x[i] * after[i];
}

int main() { return check_host<pipeline>(120, 120, 120); }
