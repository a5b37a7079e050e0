// Times the gradient of 1,000 stencil steps between two buffers: from one request in host code, and
// from the same launches with two backward kernels written by hand. All save each step's state by a
// copy, in memory that they allocate and free. It fails if they differ or memory leaks.
//
// Its arguments, if any, are the numbers of cells.
#include "arrays.cuh"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

extern int ad_const, ad_dup;
template <class... Args> void __autodiff(void *, Args...);

constexpr int Steps = Small ? 10 : 1000, BlockSize = 256, Repeats = Small ? 1 : 7;
constexpr double Diffusion = 0.2, Growth = 0.001;

__attribute__((annotate("ad_differentiable"))) __global__ void advance(const double *now,
                                                                       double *next, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  const double u = now[i], west = now[max(i - 1, 0)], east = now[min(i + 1, n - 1)];
  next[i] = u + Diffusion * (west - 2 * u + east) + Growth * u * (1 - u);
}

// As the generated kernel does it: each thread undoes its own cell's step.
__global__ void scatter(const double *now, double *d_now, double *d_next, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  const double d =
      __longlong_as_double(atomicExch(reinterpret_cast<unsigned long long *>(&d_next[i]), 0));
  atomicAdd(&d_now[max(i - 1, 0)], Diffusion * d);
  atomicAdd(&d_now[min(i + 1, n - 1)], Diffusion * d);
  atomicAdd(&d_now[i], d * (1 - 2 * Diffusion + Growth * (1 - 2 * now[i])));
}

// With the stencil transposed on paper, so that it needs no atomics and clears nothing.
__global__ void gather(const double *now, double *d_now, double *d_next, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  const double d = d_next[i], west = d_next[max(i - 1, 0)], east = d_next[min(i + 1, n - 1)];
  d_now[i] = d + Diffusion * (west - 2 * d + east) + Growth * d * (1 - 2 * now[i]);
}

static int blocks(int n) { return (n + BlockSize - 1) / BlockSize; }

static void simulate(double *now, double *next, int n) {
  for (int step = 0; step < Steps; ++step) {
    advance<<<blocks(n), BlockSize>>>(now, next, n);
    std::swap(now, next);
  }
}

struct Buffers {
  double *now, *next, *d_now, *d_next;
};

static void generated(Buffers b, int n) {
  __autodiff((void *)simulate, ad_dup, b.now, b.d_now, ad_dup, b.next, b.d_next, ad_const, n);
}

template <auto Backward> static void by_hand(Buffers b, int n) {
  double *history;
  cudaMalloc(&history, sizeof(double) * n * Steps);
  for (size_t step = 0; step < Steps; ++step) {
    cudaMemcpyAsync(history + step * n, b.now, sizeof(double) * n, cudaMemcpyDeviceToDevice);
    advance<<<blocks(n), BlockSize>>>(b.now, b.next, n);
    std::swap(b.now, b.next);
  }
  for (size_t step = Steps; step--;) {
    Backward<<<blocks(n), BlockSize>>>(history + step * n, b.d_next, b.d_now, n);
    std::swap(b.d_now, b.d_next);
  }
  cudaFree(history);
}

static size_t free_bytes() {
  size_t available = 0, total = 0;
  cudaMemGetInfo(&available, &total);
  return available;
}

// Returns milliseconds, and the gradient of a weighted sum of the last state by the first.
static double run(void (*gradient_of)(Buffers, int), Buffers b, std::vector<double> &gradient) {
  const int n = gradient.size();
  const size_t bytes = sizeof(double) * n;
  for (int i = 0; i < n; ++i)
    gradient[i] = 0.5 + 0.4 * std::sin(0.01 * i);
  cudaMemcpy(b.now, gradient.data(), bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(b.d_now, gradient.data(), bytes, cudaMemcpyHostToDevice);
  cudaMemset(b.d_next, 0, bytes);
  cudaDeviceSynchronize();
  const auto start = std::chrono::steady_clock::now();
  gradient_of(b, n);
  cudaDeviceSynchronize();
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
  cudaMemcpy(gradient.data(), b.d_now, bytes, cudaMemcpyDeviceToHost);
  return took.count();
}

static bool compare(int n) {
  Buffers b{};
  for (double **each : {&b.now, &b.next, &b.d_now, &b.d_next})
    cudaMalloc(each, sizeof(double) * n);
  std::vector<double> want(n), got(n), times[3];
  run(by_hand<scatter>, b, want);
  run(by_hand<gather>, b, want);
  run(generated, b, got);
  const size_t before = free_bytes();
  for (int k = 0; k < Repeats; ++k) {
    times[0].push_back(run(by_hand<scatter>, b, want));
    times[1].push_back(run(by_hand<gather>, b, want));
    times[2].push_back(run(generated, b, got));
  }
  const long leaked = before - free_bytes();
  for (double *each : {b.now, b.next, b.d_now, b.d_next})
    cudaFree(each);
  for (std::vector<double> &each : times)
    std::sort(each.begin(), each.end());
  const bool right = cudaGetLastError() == cudaSuccess &&
                     std::equal(got.begin(), got.end(), want.begin(), [](double a, double b) {
                       return b != 0 && std::fabs(a - b) <= 1e-10 * std::fabs(b);
                     });
  const double scattered = times[0][Repeats / 2], gathered = times[1][Repeats / 2];
  const double ours = times[2][Repeats / 2];
  std::printf("%9d cells: generated %7.2f ms; scatter %7.2f ms, ratio %.2f; gather %7.2f ms, ratio "
              "%.2f; %ld bytes leaked%s\n",
              n, ours, scattered, ours / scattered, gathered, ours / gathered, leaked,
              right ? "" : "; WRONG");
  return right && !leaked;
}

int main(int count, char **arguments) {
  std::vector<int> sizes;
  for (int k = 1; k < count; ++k)
    sizes.push_back(std::strtol(arguments[k], nullptr, 10));
  if (sizes.empty())
    sizes = Small ? std::vector{300} : std::vector{1 << 14, 1 << 17, 1 << 20, 1 << 22};
  return std::count_if(sizes.begin(), sizes.end(), compare) != static_cast<long>(sizes.size());
}
