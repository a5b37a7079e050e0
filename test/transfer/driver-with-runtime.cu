// One API's memory passes to the other's calls, as an integer or as a pointer.
//
// RUN: %check %s -DNESTED -lcuda
#include "check.cuh"
#include <cuda.h>

struct Buffer {
  explicit Buffer(size_t bytes) { cuMemAlloc(&address, bytes); }
  ~Buffer() { cuMemFree(address); }
  CUdeviceptr at(int index) const { return address + index * sizeof(double); }
  CUdeviceptr address;
};

void pipeline(const double *x, double *y, int n) {
  const size_t bytes = n * sizeof(double);
  double *pointer;
  cudaMalloc(&pointer, bytes);
  const Buffer buffer(bytes);
  cuMemcpyHtoD(reinterpret_cast<CUdeviceptr>(pointer), x, bytes);
  for (int i = 0; i < n; ++i)
    cuMemcpyDtoDAsync(buffer.at(i), reinterpret_cast<CUdeviceptr>(pointer + (3 * i + 1) % 5),
                      sizeof(double), nullptr);
  cuMemsetD32(buffer.at(2), 0, 2);
  cudaMemcpy(y, reinterpret_cast<void *>(buffer.address), bytes, cudaMemcpyDeviceToHost);
  cudaFree(pointer);
  for (int i = 0; i < n; ++i)
    y[i] *= y[i] + x[i];
}

int main() {
  check::require(cudaFree(nullptr)); // Gives the driver a context.
  return check_host<pipeline>(8, 8, 8);
}
