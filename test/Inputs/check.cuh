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
// -DNESTED adds forward over reverse and, unless -DONE_DIRECTION, reverse mode with two directions.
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
enum class Mode { Primal, Forward, Reverse, Second, Wide };

// The input, the output and their shadows; then a second set, for tangents or another direction.
enum { X, DX, Y, DY, X2, DX2, Y2, DY2, Count };
struct Pointers {
  double *to[Count];
};
struct Arrays : std::vector<Array> {
  Arrays(const Array &x, int outputs) {
    for (int k = 0; k < Count; ++k)
      emplace_back(k % 4 < Y ? x.size() : outputs);
    at(X) = x;
  }
};

#if defined(SELF_CHECK) || defined(ONLY_REVERSE)
constexpr bool Forwards = false;
#else
constexpr bool Forwards = true;
#endif
#if defined(SELF_CHECK) || defined(ONLY_FORWARD)
constexpr bool Reverses = false;
#else
constexpr bool Reverses = true;
#endif
#ifdef NESTED
constexpr bool Nests = true;
#else
constexpr bool Nests = false;
#endif
#ifdef ONE_DIRECTION
constexpr bool Widens = false;
#else
constexpr bool Widens = Nests;
#endif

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

inline int differs(const char *what, const Array &got, const Array &want) {
  for (size_t i = 0; i < want.size(); ++i)
    if (differs(what, i, got[i], want[i]))
      return 1;
  return 0;
}

// `run(mode, arrays)` applies the map, or one of its derivatives, to host arrays.
template <class Run> int compare(Run run, int inputs, int outputs) {
  const Array x = sample(inputs, 1), weights = sample(outputs, 2);
  auto apply = [&](Mode mode, const Array &at, std::vector<std::pair<int, Array>> given = {}) {
    Arrays arrays(at, outputs);
    for (auto &[index, values] : given)
      arrays[index] = values;
    run(mode, arrays);
    return arrays;
  };
  auto map = [&](const Array &at) { return apply(Mode::Primal, at)[Y]; };
  auto difference = [&](auto function, const Array &direction, double h) {
    const double offsets[] = {-2, -1, 1, 2}, factors[] = {1, -8, 8, -1};
    Array slope;
    for (int k = 0; k < 4; ++k) {
      Array at = x;
      for (int i = 0; i < inputs; ++i)
        at[i] += offsets[k] * h * direction[i];
      const Array y = function(at);
      slope.resize(y.size());
      for (size_t j = 0; j < y.size(); ++j)
        slope[j] += factors[k] * y[j] / (12 * h);
    }
    return slope;
  };
  const Array value = map(x);
  for (unsigned trial = 0; trial < 3; ++trial) {
    Array direction = sample(inputs, 10 + trial);
    for (double &entry : direction)
      entry -= 0.25 * (trial + 1);
    const Array want = difference(map, direction, CHECK_STEP);
    if (differs("derivative is not all zero", 0, dot(want, want) > 0, 1) ||
        differs("smoothness", difference(map, direction, CHECK_STEP / 2), want))
      return 1;
#if !defined(SELF_CHECK) && !defined(ONLY_REVERSE)
    const Arrays forward = apply(Mode::Forward, x, {{DX, direction}});
    if (differs("forward", forward[DY], want) || differs("value after forward", forward[Y], value))
      return 1;
#endif
#if !defined(SELF_CHECK) && !defined(ONLY_FORWARD)
    Arrays reverse = apply(Mode::Reverse, x, {{DX, Array(inputs, 1.0)}, {DY, weights}});
    for (double &entry : reverse[DX])
      entry -= 1; // gradients add to what the shadow held
    if (differs("value after reverse", reverse[Y], value) ||
        differs("reverse", trial, dot(reverse[DX], direction), dot(weights, want)))
      return 1;
#endif
#ifdef NESTED
    if (trial)
      continue;
    auto gradient = [&](const Array &at) { return apply(Mode::Reverse, at, {{DY, weights}})[DX]; };
    const Arrays second = apply(Mode::Second, x, {{X2, direction}, {DY, weights}});
    if (differs("gradient under forward", second[DX], reverse[DX]) ||
        differs("forward over reverse", second[DX2], difference(gradient, direction, CHECK_STEP)))
      return 1;
    if (!Widens)
      continue;
    const Arrays wide = apply(Mode::Wide, x, {{DY, value}, {DY2, weights}});
    if (differs("second of two directions", wide[DX2], reverse[DX]) ||
        differs("first of two directions", 0, dot(wide[DX], direction), dot(value, want)))
      return 1;
#endif
  }
  return 0;
}

// The requests are the same on both sides. Only the side that runs them may see the map.
#define CHECK_DEFINE_APPLY(SIDE, name)                                                             \
  template <Map map>                                                                               \
  SIDE void name##_reverse(double *x, double *dx, double *y, double *dy, int n) {                  \
    __autodiff<void>((void *)map, ad_dup, x, dx, ad_dup, y, dy, ad_const, n);                      \
  }                                                                                                \
  template <Map map> SIDE void name(Mode mode, Pointers p, int n) {                                \
    if (mode == Mode::Primal)                                                                      \
      map(p.to[X], p.to[Y], n);                                                                    \
    if constexpr (Forwards)                                                                        \
      if (mode == Mode::Forward)                                                                   \
        __fwddiff<void>((void *)map, ad_dup, p.to[X], p.to[DX], ad_dup, p.to[Y], p.to[DY],         \
                        ad_const, n);                                                              \
    if constexpr (Reverses)                                                                        \
      if (mode == Mode::Reverse)                                                                   \
        name##_reverse<map>(p.to[X], p.to[DX], p.to[Y], p.to[DY], n);                              \
    if constexpr (Nests)                                                                           \
      if (mode == Mode::Second)                                                                    \
        __fwddiff<void>((void *)name##_reverse<map>, p.to[X], p.to[X2], p.to[DX], p.to[DX2],       \
                        p.to[Y], p.to[Y2], p.to[DY], p.to[DY2], n);                                \
    if constexpr (Widens)                                                                          \
      if (mode == Mode::Wide)                                                                      \
        __autodiff<void>((void *)map, ad_width, 2, p.to[X], p.to[DX], p.to[DX2], p.to[Y],          \
                         p.to[DY], p.to[DY2], n);                                                  \
  }

CHECK_DEFINE_APPLY(__device__, on_device)
CHECK_DEFINE_APPLY(__host__, on_host)

template <Map body> __global__ void kernel(Mode mode, Pointers p, int n) {
  on_device<body>(mode, p, n);
}

} // namespace check

template <check::Map body>
int check_device(dim3 grid, dim3 block, int n, int inputs, int outputs, size_t shared_bytes = 0) {
  using namespace check;
  auto run = [&](Mode mode, Arrays &host) {
    const int used = mode < Mode::Second ? X2 : Count;
    Pointers device{};
    for (int k = 0; k < used; ++k) {
      require(cudaMalloc(&device.to[k], host[k].size() * sizeof(double)));
      require(cudaMemcpy(device.to[k], host[k].data(), host[k].size() * sizeof(double),
                         cudaMemcpyHostToDevice));
    }
    kernel<body><<<grid, block, shared_bytes>>>(mode, device, n);
    require(cudaGetLastError());
    for (int k = 0; k < used; ++k) {
      require(cudaMemcpy(host[k].data(), device.to[k], host[k].size() * sizeof(double),
                         cudaMemcpyDeviceToHost));
      require(cudaFree(device.to[k]));
    }
  };
  return compare(run, inputs, outputs);
}

template <check::Map pipeline> int check_host(int n, int inputs, int outputs) {
  using namespace check;
  auto run = [&](Mode mode, Arrays &host) {
    Pointers p;
    for (int k = 0; k < Count; ++k)
      p.to[k] = host[k].data();
    on_host<pipeline>(mode, p, n);
    require(cudaDeviceSynchronize());
    require(cudaGetLastError());
  };
  return compare(run, inputs, outputs);
}
