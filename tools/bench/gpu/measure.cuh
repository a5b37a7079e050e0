// Timing, and the test of repeatability. Results are printed as lines of a key and its numbers.
#pragma once
#include "arrays.cuh"

#include <algorithm>
#include <functional>
#include <set>

using Action = std::function<void()>;

// Flushes, so that the runner has the early results of a program that later hangs or crashes.
inline void print(const char *key, double value) {
  std::printf("%s %.17g\n", key, value);
  std::fflush(stdout);
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

inline double device_ms(const Action &launch) {
  cudaEvent_t start, stop;
  require(cudaEventCreate(&start));
  require(cudaEventCreate(&stop));
  require(cudaEventRecord(start));
  launch();
  require(cudaGetLastError());
  require(cudaEventRecord(stop));
  require(cudaEventSynchronize(stop));
  float ms;
  require(cudaEventElapsedTime(&ms, start, stop));
  require(cudaEventDestroy(start));
  require(cudaEventDestroy(stop));
  return ms;
}

// Of up to 15 launches after one to warm up, and fewer where they are slow.
inline double median_ms(const Action &reset, const Action &launch) {
  constexpr double BudgetMs = Small ? 0 : 1500;
  std::vector<double> times;
  for (double spent = 0; times.size() < 2 || (times.size() < 16 && spent < BudgetMs);) {
    reset();
    times.push_back(device_ms(launch));
    spent += times.back();
  }
  return median({times.begin() + 1, times.end()});
}

// Counts the bytes both read and written, in a copy that is far larger than any cache.
inline double copied_bytes_per_ms() {
  const size_t size = Small ? 1 << 16 : 1 << 28;
  const Floats from = zeros(size), to = zeros(size);
  return 2 * to.bytes() / median_ms([] {}, [&] { to.copy_from(from); });
}

// Integer sums don't depend on their order, so the hash depends only on the words and their places.
static __global__ void add_hash(const unsigned *words, size_t count, unsigned long long *hash) {
  unsigned long long sum = 0;
  for (size_t k = thread_index(); k < count; k += gridDim.x * blockDim.x) {
    unsigned long long mixed = k << 32 | words[k];
    for (int round = 0; round < 3; ++round)
      mixed = (mixed ^ mixed >> 31) * 6364136223846793005ull;
    sum += mixed;
  }
  atomicAdd(hash, sum);
}

// Prints an array for comparison with another build's. A long one is wrapped round and summed.
template <class Real> void print_folded(size_t number, Array<Real> array) {
  constexpr size_t Longest = 1 << 16;
  const std::vector<Real> values = array.download();
  std::vector<double> sums(std::min(values.size(), Longest));
  for (size_t k = 0; k < values.size(); ++k)
    sums[k % Longest] += values[k];
  std::printf("gradient%zu", number);
  for (double sum : sums)
    std::printf(" %.17g", sum);
  std::printf("\n");
}

// Counts the bit patterns that `gradient` has after calls of `timed_run`, which returns its time.
template <class Real>
void repeat(const std::vector<Array<Real>> &gradient, const std::function<double()> &timed_run) {
  constexpr int Runs = Small ? 4 : 100, HashBlocks = Small ? 1 : 512;
  const auto hashes = zeros<unsigned long long>(gradient.size());
  std::set<std::vector<unsigned long long>> patterns;
  std::vector<double> times;
  for (int run = 0; run < Runs; ++run) {
    times.push_back(timed_run());
    hashes.clear();
    for (size_t k = 0; k < gradient.size(); ++k)
      add_hash<<<HashBlocks, 256>>>(reinterpret_cast<const unsigned *>(gradient[k].data),
                                    gradient[k].bytes() / sizeof(unsigned), hashes.data + k);
    require(cudaGetLastError());
    patterns.insert(hashes.download());
  }
  print("runs", Runs);
  print("patterns", patterns.size());
  print("ms", median(times));
  for (size_t k = 0; k < gradient.size(); ++k)
    print_folded(k, gradient[k]);
}
