// Rules, implicit solutions and split mode in kernels, and under a request in host code.
//
// RUN: %check %s
#include "expect.h"
#include <adpass/adpass.hpp>

template <class Result, class... Args> __host__ __device__ Result __autodiff(void *, Args...);
template <class... Args> __host__ __device__ void *__ad_augmentfwd(void *, Args...);
template <class... Args> __host__ __device__ double __ad_reverse(void *, Args...);

__device__ double whole(double x) { return floor(x); }
AD_DEVICE_RULE(whole,
               [](double x, double dx) { return ad::result<double, double>{whole(x), x * dx}; });

__device__ double scaled(const double *a, double x) { return floor(*a * x); }
__device__ double scaled_augmented(const double *a, double *, double x) { return scaled(a, x); }
__device__ double scaled_reverse(const double *a, double *da, double x, double seed) {
  atomicAdd(da, seed * x);
  return seed * *a;
}
__device__ void *__ad_register_gradient_scaled[] = {(void *)scaled, (void *)scaled_augmented,
                                                    (void *)scaled_reverse};

__device__ double root(double p) {
  return ad::implicit([&](double x) { return x * x - p; }, [&] { return sqrt(p); });
}

__device__ double repeated(const double *a, double x, int n) {
  for (int i = 0; i < n; ++i)
    x = x * *a;
  return x;
}

constexpr int threads = 40;
struct Data {
  double a, da[2], found[5][threads], x[threads], dx[threads], y[threads], dy[threads];
  void *tapes[threads];
};

__global__ void requests(Data *d) {
  const unsigned i = threadIdx.x;
  const double x = i + 1;
  d->found[0][i] = ad::grad([](double t) { return 2 * whole(t); }, x);
  d->found[1][i] = ad::grad([](double t) { return t * ad::stop_gradient(t); }, x);
  d->found[2][i] = ad::hessian(root, x);
  d->found[3][i] = __autodiff<double>((void *)scaled, &d->a, &d->da[0], x);
  d->tapes[i] = __ad_augmentfwd((void *)repeated, &d->a, &d->da[1], x, 3);
}

__global__ void second_half(Data *d) {
  const unsigned i = threadIdx.x;
  d->found[4][i] = __ad_reverse((void *)repeated, &d->a, &d->da[1], i + 1.0, 3, d->tapes[i]);
}

AD_DIFFERENTIABLE __global__ void apply(const double *x, double *y) {
  y[threadIdx.x] = whole(x[threadIdx.x]) * x[threadIdx.x];
}
void pipeline(const double *x, double *y) { apply<<<1, threads>>>(x, y); }

int main() {
  Data *d;
  cudaMallocManaged(&d, sizeof *d);
  *d = {2};
  requests<<<1, threads>>>(d);
  cudaDeviceSynchronize();
  d->a = 100;
  second_half<<<1, threads>>>(d);
  cudaDeviceSynchronize();
  for (int i = 0; i < threads; ++i) {
    EXPECT(d->found[0][i], 2 * (i + 1));
    EXPECT(d->found[1][i], i + 1);
    EXPECT(d->found[2][i], -0.25 * pow(i + 1, -1.5));
    EXPECT(d->found[3][i], 2);
    EXPECT(d->found[4][i], 8);
    d->x[i] = i + 0.5;
  }
  EXPECT(d->da[0], 820);
  EXPECT(d->da[1], 12 * 820);

  void *tape = __ad_augmentfwd((void *)pipeline, d->x, d->dx, d->y, d->dy);
  cudaDeviceSynchronize();
  for (int i = 0; i < threads; ++i)
    d->dy[i] = d->y[i], d->x[i] = 0;
  __ad_reverse((void *)pipeline, d->x, d->dx, d->y, d->dy, tape);
  cudaDeviceSynchronize();
  for (int i = 0; i < threads; ++i)
    EXPECT(d->dx[i], i * (i + 0.5) * (i + (i + 0.5) * (i + 0.5)));
  return failures;
}
