// Times the gradient of 1,000 stencil steps between two buffers: from one request in host code, and
// from the same launches with a backward kernel written by hand. Both save each step's state by a
// copy, in memory that they allocate and free. It fails if the two differ or memory leaks.
//
//   clang++ -O3 -fpass-plugin=libADPass.so --cuda-gpu-arch=sm_90 ping-pong.cu -lcudart
//   ./a.out [CELLS...]
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

extern int ad_const, ad_dup;
template <class... Args> void __autodiff(void *, Args...);

constexpr int Steps = 1000, BlockSize = 256, Repeats = 7;
constexpr double Diffusion = 0.2, Growth = 0.001;

__attribute__((annotate("ad_differentiable"))) __global__ void advance(const double *now,
                                                                      double *next, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  const double u = now[i], west = now[max(i - 1, 0)], east = now[min(i + 1, n - 1)];
  next[i] = u + Diffusion * (west - 2 * u + east) + Growth * u * (1 - u);
}

__global__ void retreat(const double *now, double *d_now, const double *d_next, int n) {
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

static void by_hand(Buffers b, int n) {
  double *history;
  cudaMalloc(&history, sizeof(double) * n * Steps);
  for (size_t step = 0; step < Steps; ++step) {
    cudaMemcpyAsync(history + step * n, b.now, sizeof(double) * n, cudaMemcpyDeviceToDevice);
    advance<<<blocks(n), BlockSize>>>(b.now, b.next, n);
    std::swap(b.now, b.next);
  }
  for (size_t step = Steps; step--;) {
    retreat<<<blocks(n), BlockSize>>>(history + step * n, b.d_next, b.d_now, n);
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
  std::vector<double> want(n), got(n), hand_times, times;
  run(by_hand, b, want);
  run(generated, b, got);
  const size_t before = free_bytes();
  for (int k = 0; k < Repeats; ++k) {
    hand_times.push_back(run(by_hand, b, want));
    times.push_back(run(generated, b, got));
  }
  const long leaked = before - free_bytes();
  for (double *each : {b.now, b.next, b.d_now, b.d_next})
    cudaFree(each);
  std::sort(times.begin(), times.end());
  std::sort(hand_times.begin(), hand_times.end());
  const bool right = cudaGetLastError() == cudaSuccess &&
                     std::equal(got.begin(), got.end(), want.begin(), [](double a, double b) {
                       return b != 0 && std::fabs(a - b) <= 1e-10 * std::fabs(b);
                     });
  const double hand = hand_times[Repeats / 2], ours = times[Repeats / 2];
  std::printf("%9d cells: hand %8.2f ms, generated %8.2f ms, ratio %.2f, %ld bytes leaked%s\n", n,
              hand, ours, ours / hand, leaked, right ? "" : ", WRONG");
  return right && !leaked;
}

int main(int count, char **arguments) {
  std::vector<int> sizes;
  for (int k = 1; k < count; ++k)
    sizes.push_back(std::atoi(arguments[k]));
  if (sizes.empty())
    sizes = {1 << 14, 1 << 17, 1 << 20, 1 << 22};
  return std::count_if(sizes.begin(), sizes.end(), compare) != static_cast<long>(sizes.size());
}
