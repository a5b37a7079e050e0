// Arrays on the device, and inputs that are the same in every run.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <vector>

// -DSMALL gives sizes that the emulator runs in about a second.
#ifdef SMALL
constexpr bool Small = true;
#else
constexpr bool Small = false;
#endif

[[noreturn]] inline void fail(const char *reason) {
  std::fprintf(stderr, "error: %s\n", reason);
  std::exit(1);
}

inline void require(cudaError_t status) {
  if (status != cudaSuccess)
    fail(cudaGetErrorString(status));
}

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Lives until the program ends.
template <class T> struct Array {
  T *data;
  size_t size;

  size_t bytes() const { return size * sizeof(T); }
  void clear() const { require(cudaMemset(data, 0, bytes())); }
  void copy_from(Array other) const {
    require(cudaMemcpy(data, other.data, bytes(), cudaMemcpyDeviceToDevice));
  }
  std::vector<T> download() const {
    std::vector<T> values(size);
    require(cudaMemcpy(values.data(), data, bytes(), cudaMemcpyDeviceToHost));
    return values;
  }
};

using Floats = Array<float>;

template <class T = float> Array<T> zeros(size_t size) {
  Array<T> array{nullptr, size};
  require(cudaMalloc(&array.data, array.bytes()));
  array.clear();
  return array;
}

template <class T> Array<T> upload(const std::vector<T> &values) {
  const Array<T> array = zeros<T>(values.size());
  require(cudaMemcpy(array.data, values.data(), array.bytes(), cudaMemcpyHostToDevice));
  return array;
}

// Gives 24 bits.
inline unsigned next_random(unsigned &state) {
  state = state * 1664525u + 1013904223u;
  return state >> 8;
}

inline float next_fraction(unsigned &state) { return next_random(state) / 16777216.0f; }

template <class T = float> Array<T> uniform(size_t size, float low, float high, unsigned stream) {
  std::vector<T> values(size);
  for (T &value : values)
    value = low + (high - low) * next_fraction(stream);
  return upload(values);
}
