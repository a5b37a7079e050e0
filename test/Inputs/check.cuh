// Checks both modes of a device function, or of host code that uses CUDA.
//
// The map under test takes `inputs` doubles x to `outputs` doubles y; y starts as zeros. A test
// gives it in one of two forms and returns the matching check from main:
//   __device__ void body(const double *x, double *y, int n)   check_device<body>(...)
//   void pipeline(const double *x, double *y, int n)          check_host<pipeline>(...)
// A body runs once in every thread. A pipeline is host code that takes host arrays, and
// allocates, copies and launches for itself. The reference is a finite difference of the map.
// -DSELF_CHECK builds a test with no requests, and only checks that the map is smooth at x.
// -DONLY_FORWARD and -DONLY_REVERSE leave out the other mode.
#pragma once
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#ifdef __CUDA_ARCH__
extern __device__ int ad_const, ad_dup, ad_dupnoneed, ad_out, ad_width;
#else
extern int ad_const, ad_dup, ad_dupnoneed, ad_out, ad_width;
#endif
template <class Result, class... Args> __host__ __device__ Result __autodiff(void *, Args...);
template <class Result, class... Args> __host__ __device__ Result __fwddiff(void *, Args...);

// Marks a kernel that differentiated host code launches.
#ifndef AD_DIFFERENTIABLE
#define AD_DIFFERENTIABLE __attribute__((annotate("ad_differentiable")))
#endif

// Tests that compute in float define these two before including this file.
#ifndef CHECK_STEP
#define CHECK_STEP 1e-4
#endif
#ifndef CHECK_TOLERANCE
#define CHECK_TOLERANCE 1e-7
#endif

namespace check {

using Array = std::vector<double>;
using Map = void(const double *, double *, int);
enum class Mode { Primal, Forward, Reverse };

inline void require(cudaError_t status) {
  if (status == cudaSuccess)
    return;
  std::printf("FAIL cuda: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

// Repeatable values in [0.25, 1.25).
inline Array sample(int count, unsigned seed) {
  Array values(count);
  for (double &value : values) {
    seed = seed * 1664525u + 1013904223u;
    value = 0.25 + (seed >> 8) / 16777216.0;
  }
  return values;
}

inline double dot(const Array &a, const Array &b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i)
    sum += a[i] * b[i];
  return sum;
}

inline int differs(const char *what, size_t index, double got, double want) {
  if (std::fabs(got - want) <= CHECK_TOLERANCE * (1 + std::fabs(want)))
    return 0;
  std::printf("FAIL %s[%zu]: got %.17g, want %.17g\n", what, index, got, want);
  return 1;
}

// `run(mode, x, dx, y, dy)` applies the map, or one of its derivatives, to host arrays.
template <class Run> int compare(Run run, int inputs, int outputs) {
  const Array x = sample(inputs, 1), weights = sample(outputs, 2);
  auto difference = [&](const Array &direction, double h) {
    const double offsets[] = {-2, -1, 1, 2}, factors[] = {1, -8, 8, -1};
    Array slope(outputs);
    for (int k = 0; k < 4; ++k) {
      Array at = x, dx(inputs), y(outputs), dy(outputs);
      for (int i = 0; i < inputs; ++i)
        at[i] += offsets[k] * h * direction[i];
      run(Mode::Primal, at, dx, y, dy);
      for (int j = 0; j < outputs; ++j)
        slope[j] += factors[k] * y[j] / (12 * h);
    }
    return slope;
  };
  Array value(outputs);
  {
    Array at = x, dx(inputs), dy(outputs);
    run(Mode::Primal, at, dx, value, dy);
  }
  for (unsigned trial = 0; trial < 3; ++trial) {
    Array direction = sample(inputs, 10 + trial);
    for (double &entry : direction)
      entry -= 0.25 * (trial + 1);
    const Array want = difference(direction, CHECK_STEP),
                again = difference(direction, CHECK_STEP / 2);
    if (differs("derivative is not all zero", 0, dot(want, want) > 0, 1))
      return 1;
    for (int j = 0; j < outputs; ++j)
      if (differs("smoothness", j, again[j], want[j]))
        return 1;
#if !defined(SELF_CHECK) && !defined(ONLY_REVERSE)
    {
      Array at = x, dx = direction, y(outputs), dy(outputs);
      run(Mode::Forward, at, dx, y, dy);
      for (int j = 0; j < outputs; ++j)
        if (differs("forward", j, dy[j], want[j]) ||
            differs("value after forward", j, y[j], value[j]))
          return 1;
    }
#endif
#if !defined(SELF_CHECK) && !defined(ONLY_FORWARD)
    {
      Array at = x, dx(inputs, 1.0), y(outputs), dy = weights;
      run(Mode::Reverse, at, dx, y, dy);
      for (double &entry : dx)
        entry -= 1; // gradients add to what the shadow held
      for (int j = 0; j < outputs; ++j)
        if (differs("value after reverse", j, y[j], value[j]))
          return 1;
      if (differs("reverse", trial, dot(dx, direction), dot(weights, want)))
        return 1;
    }
#endif
  }
  return 0;
}

template <Map body>
__global__ void kernel(Mode mode, double *x, double *dx, double *y, double *dy, int n) {
  if (mode == Mode::Primal)
    body(x, y, n);
#if !defined(SELF_CHECK) && !defined(ONLY_REVERSE) && defined(__CUDA_ARCH__)
  if (mode == Mode::Forward)
    __fwddiff<void>((void *)body, ad_dup, x, dx, ad_dup, y, dy, ad_const, n);
#endif
#if !defined(SELF_CHECK) && !defined(ONLY_FORWARD) && defined(__CUDA_ARCH__)
  if (mode == Mode::Reverse)
    __autodiff<void>((void *)body, ad_dup, x, dx, ad_dup, y, dy, ad_const, n);
#endif
}

} // namespace check

template <check::Map body>
int check_device(dim3 grid, dim3 block, int n, int inputs, int outputs, size_t shared_bytes = 0) {
  using namespace check;
  auto run = [&](Mode mode, Array &x, Array &dx, Array &y, Array &dy) {
    Array *host[] = {&x, &dx, &y, &dy};
    double *device[4];
    for (int k = 0; k < 4; ++k) {
      require(cudaMalloc(&device[k], host[k]->size() * sizeof(double)));
      require(cudaMemcpy(device[k], host[k]->data(), host[k]->size() * sizeof(double),
                         cudaMemcpyHostToDevice));
    }
    kernel<body>
        <<<grid, block, shared_bytes>>>(mode, device[0], device[1], device[2], device[3], n);
    require(cudaGetLastError());
    for (int k = 0; k < 4; ++k) {
      require(cudaMemcpy(host[k]->data(), device[k], host[k]->size() * sizeof(double),
                         cudaMemcpyDeviceToHost));
      require(cudaFree(device[k]));
    }
  };
  return compare(run, inputs, outputs);
}

template <check::Map pipeline> int check_host(int n, int inputs, int outputs) {
  using namespace check;
  auto run = [&](Mode mode, Array &x, Array &dx, Array &y, Array &dy) {
    if (mode == Mode::Primal)
      pipeline(x.data(), y.data(), n);
#if !defined(SELF_CHECK) && !defined(ONLY_REVERSE) && !defined(__CUDA_ARCH__)
    if (mode == Mode::Forward)
      __fwddiff<void>((void *)pipeline, ad_dup, x.data(), dx.data(), ad_dup, y.data(), dy.data(),
                      ad_const, n);
#endif
#if !defined(SELF_CHECK) && !defined(ONLY_FORWARD) && !defined(__CUDA_ARCH__)
    if (mode == Mode::Reverse)
      __autodiff<void>((void *)pipeline, ad_dup, x.data(), dx.data(), ad_dup, y.data(), dy.data(),
                       ad_const, n);
#endif
    require(cudaDeviceSynchronize());
    require(cudaGetLastError());
  };
  return compare(run, inputs, outputs);
}
