// Device memory for the pipelines of tests that launch kernels.
#pragma once
#include "check.cuh"

template <class T = double> struct OnDevice {
  explicit OnDevice(int count) : bytes(count * sizeof(T)) { cudaMalloc(&data, bytes); }
  OnDevice(const T *host, int count) : OnDevice(count) {
    cudaMemcpy(data, host, bytes, cudaMemcpyHostToDevice);
  }
  OnDevice(const OnDevice &) = delete;
  ~OnDevice() { cudaFree(data); }
  operator T *() const { return data; }
  void download(T *host) const { cudaMemcpy(host, data, bytes, cudaMemcpyDeviceToHost); }

  T *data = nullptr;
  size_t bytes;
};

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Checks a pipeline, and names it if it fails.
#define CHECK_PIPELINE(pipeline, n, inputs, outputs)                                               \
  (check_host<pipeline>(n, inputs, outputs) && std::puts("in " #pipeline) >= 0)
