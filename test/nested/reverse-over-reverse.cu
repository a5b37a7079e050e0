// In a kernel, an outer reverse sweep undoes the inner one's shared sums and seeds.
// RUN: %check %s
#include "check.cuh"

constexpr int Threads = 40;

__device__ void energy(const double *x, double *e, int i) {
  double product = x[Threads];
  for (int k = 0; k <= i % 3; ++k)
    product *= x[(i + k) % Threads];
  *e = product;
}

// y holds the gradient, then each thread's energy and seed.
__device__ void body(const double *x, double *y, int n) {
  const int i = threadIdx.x;
  double *e = y + n + 2 * i, *seed = e + 1;
  *seed = x[i];
#ifdef __CUDA_ARCH__
  __autodiff<void>((void *)energy, ad_dup, x, y, ad_dup, e, seed, i);
#endif
}

int main() { return check_device<body>(1, Threads, Threads + 1, Threads + 1, 3 * Threads + 1); }
