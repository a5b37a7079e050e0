// A workload has a primal kernel, a hand-written derivative and a generated one. Both derivatives
// keep the primal's mapping of work to threads, and one contract: consume and zero the output's
// shadow, and add to the inputs' shadows. Its program takes one of these commands:
//
//   time            times the three kernels with the least device heap, and compares the results
//   time-with-heap  the same with a large heap, for a plugin that keeps its tape there
//   repeat          counts the bit patterns of the generated gradient
//   dump FOLDER     writes the inputs, the seed and the hand-written results, as raw arrays
#pragma once
#include "measure.cuh"

#include <cmath>
#include <fstream>
#include <string>

extern __device__ int ad_const, ad_dup, ad_dupnoneed;
template <class Result, class... Args> __device__ Result __autodiff(void *, Args...);
template <class Result, class... Args> __device__ Result __fwddiff(void *, Args...);
#define AUTODIFF(f, ...) __autodiff<void>((void *)(f), __VA_ARGS__)
#define FWDDIFF(f, ...) __fwddiff<void>((void *)(f), __VA_ARGS__)

__device__ inline float warp_sum(float value) {
  for (int step = 16; step; step /= 2)
    value += __shfl_xor_sync(~0u, value, step);
  return value;
}

// One atomic for the whole block. Every thread of the block calls it.
__device__ inline void block_add(float *total, float value) {
  __shared__ float partial[32];
  value = warp_sum(value);
  __syncthreads();
  if (threadIdx.x % 32 == 0)
    partial[threadIdx.x / 32] = value;
  __syncthreads();
  if (threadIdx.x >= 32)
    return;
  value = warp_sum(threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x] : 0);
  if (threadIdx.x == 0)
    atomicAdd(total, value);
}

constexpr unsigned SeedStream = 99;

struct Bytes : Array<char> {
  template <class T>
  Bytes(Array<T> array) : Array<char>{reinterpret_cast<char *>(array.data), array.bytes()} {}
};

struct Workload {
  std::vector<Bytes> inputs;   // All else that the derivative must read.
  Floats seed;                 // Refilled before every launch.
  bool consumes_seed = true;   // Forward mode only reads it.
  std::vector<Floats> results; // Zeroed before every launch.
  Action primal, hand, generated;
};

inline Action make_reset(const Workload &work) {
  return [&work, fresh = uniform(work.seed.size, 0.5f, 1.5f, SeedStream)] {
    work.seed.copy_from(fresh);
    for (Floats result : work.results)
      result.clear();
  };
}

// What the contract makes any derivative read and write, if no byte moves twice the same way.
inline size_t compulsory_bytes(const Workload &work) {
  size_t bytes = work.seed.bytes() * (work.consumes_seed ? 2 : 1);
  for (Bytes input : work.inputs)
    bytes += input.bytes();
  for (Floats result : work.results)
    bytes += 2 * result.bytes();
  return bytes;
}

inline double relative_error(const std::vector<float> &got, const std::vector<float> &want) {
  double gap = 0, size = 0;
  for (size_t k = 0; k < want.size(); ++k) {
    const double wanted = want[k], difference = got[k] - wanted;
    gap += difference * difference, size += wanted * wanted;
  }
  if (std::isnan(gap))
    return INFINITY;
  return gap == 0 ? 0 : std::sqrt(gap / size);
}

inline void time_kernels(const Workload &work) {
  const Action reset = make_reset(work);
  print("bytes", compulsory_bytes(work));
  print("bytes_per_ms", copied_bytes_per_ms());
  print("primal_ms", median_ms(reset, work.primal));
  print("hand_ms", median_ms(reset, work.hand));
  std::vector<std::vector<float>> wanted{work.seed.download()};
  for (Floats result : work.results)
    wanted.push_back(result.download());
  print("generated_ms", median_ms(reset, work.generated));
  double error = relative_error(work.seed.download(), wanted[0]);
  for (size_t k = 0; k < work.results.size(); ++k)
    error = std::max(error, relative_error(work.results[k].download(), wanted[k + 1]));
  print("error", error);
}

inline void save(const std::string &path, Bytes array) {
  std::ofstream file(path, std::ios::binary);
  if (!file.write(array.download().data(), array.size).flush())
    fail(("can't write " + path).c_str());
}

inline void dump(const Workload &work, const std::string &folder) {
  make_reset(work)();
  for (size_t k = 0; k < work.inputs.size(); ++k)
    save(folder + "/input" + std::to_string(k), work.inputs[k]);
  save(folder + "/seed", work.seed);
  work.hand();
  require(cudaGetLastError());
  for (size_t k = 0; k < work.results.size(); ++k)
    save(folder + "/result" + std::to_string(k), work.results[k]);
}

// CUDA may round the limit up, or refuse one that is too small.
inline void reserve_least_heap() {
  size_t bytes = 0;
  while (cudaDeviceSetLimit(cudaLimitMallocHeapSize, bytes) != cudaSuccess) {
    const cudaError_t status = cudaGetLastError();
    if (bytes > 1 << 23)
      require(status);
    bytes = std::max<size_t>(1, 2 * bytes);
  }
}

inline void reserve_large_heap() {
  size_t available, total;
  require(cudaMemGetInfo(&available, &total));
  require(cudaDeviceSetLimit(cudaLimitMallocHeapSize, std::min(size_t{32} << 30, total / 2)));
}

// Each workload's file defines this.
Workload make_workload();

int main(int count, char **arguments) {
  const std::string command = count > 1 ? arguments[1] : "time";
  command == "time-with-heap" ? reserve_large_heap() : reserve_least_heap();
  size_t heap;
  require(cudaDeviceGetLimit(&heap, cudaLimitMallocHeapSize));
  print("heap_bytes", heap);
  const Workload work = make_workload();
  if (command == "time" || command == "time-with-heap") {
    time_kernels(work);
  } else if (command == "repeat") {
    const Action reset = make_reset(work);
    repeat(work.results, [&] { return reset(), device_ms(work.generated); });
  } else if (command == "dump" && count == 3) {
    dump(work, arguments[2]);
  } else {
    fail("the commands are time, time-with-heap, repeat and dump FOLDER");
  }
}
