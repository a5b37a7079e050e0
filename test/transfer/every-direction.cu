// cudaMemcpy in all four directions and with cudaMemcpyDefault, at offsets. One source is copied
// twice, so its gradient is a sum.
//
// RUN: %check %s
#include "check.cuh"

void pipeline(const double *x, double *y, int n) {
  const size_t bytes = n * sizeof(double);
  double *first, *second;
  cudaMalloc(&first, bytes);
  cudaMalloc(&second, 2 * bytes);
  double *host = static_cast<double *>(std::malloc(3 * bytes));
  cudaMemcpy(first, x, bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(second, first, bytes, cudaMemcpyDeviceToDevice);
  cudaMemcpy(second + n, first + 1, bytes - sizeof(double), cudaMemcpyDefault);
  cudaMemcpy(second + 2 * n - 1, x + n, sizeof(double), cudaMemcpyDefault);
  cudaMemcpy(host, second, 2 * bytes, cudaMemcpyDeviceToHost);
  cudaMemcpy(host + 2 * n, x + 1, bytes, cudaMemcpyHostToHost);
  for (int i = 0; i < n; ++i)
    y[i] = host[i] * std::sin(host[n + i]) + host[2 * n + i] * x[i];
  std::free(host);
  cudaFree(second);
  cudaFree(first);
}

int main() { return check_host<pipeline>(200, 201, 200); }
