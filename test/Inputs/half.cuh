// Checks both modes of a map of 16-bit numbers, with no tolerance.
//
// The map must be at most quadratic, and keep small integers small. Then nothing is rounded, and a
// central difference with a step of one is its exact derivative.
#pragma once
#include "check.cuh"
#include <algorithm>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

// The type that a test is about.
#ifndef NUMBER
#define NUMBER __half
#endif

template <class T>
using Pair = std::conditional_t<std::is_same_v<T, __half>, __half2, __nv_bfloat162>;

namespace exact {

using check::Array, check::Mode, check::require;
template <class T> using Map = void(const T *, T *);

template <class T, Map<T> map> __global__ void kernel(Mode mode, T *x, T *dx, T *y, T *dy) {
  if (mode == Mode::Primal)
    map(x, y);
  else if (mode == Mode::Forward)
    __fwddiff<void>((void *)map, x, dx, y, dy);
  else
    __autodiff<void>((void *)map, x, dx, y, dy);
}

// `run(mode, x, dx, y, dy)` is given managed memory.
template <class T, class Run> int compare(Run run, int inputs, int outputs) {
  enum { X, DX, Y, DY };
  T *memory[4];
  for (T *&array : memory)
    require(cudaMallocManaged(&array, sizeof(T) * std::max(inputs, outputs)));
  auto apply = [&](Mode mode, std::vector<Array> arrays) {
    for (int k = 0; k < 4; ++k)
      std::copy(arrays[k].begin(), arrays[k].end(), memory[k]);
    run(mode, memory[X], memory[DX], memory[Y], memory[DY]);
    require(cudaDeviceSynchronize());
    for (int k = 0; k < 4; ++k)
      std::copy_n(memory[k], arrays[k].size(), arrays[k].begin());
    return arrays;
  };
  auto integers = [](int count, unsigned seed) {
    Array values = check::sample(count, seed);
    for (double &value : values)
      value = std::floor(4 * value) - 2;
    return values;
  };
  const Array x = integers(inputs, 1), direction = integers(inputs, 2), zeros(outputs);
  const Array weights = integers(outputs, 3), ones(inputs, 1);
  Array tangent(outputs), gradient = ones;
  for (int i = 0; i < inputs; ++i)
    for (const int side : {-1, 1}) {
      Array at = x;
      at[i] += side;
      const Array y = apply(Mode::Primal, {at, {}, zeros, {}})[Y];
      gradient[i] += side * check::dot(weights, y) / 2;
      for (int j = 0; j < outputs; ++j)
        tangent[j] += side * direction[i] * y[j] / 2;
    }
  const Array value = apply(Mode::Primal, {x, {}, zeros, {}})[Y];
  const auto forward = apply(Mode::Forward, {x, direction, zeros, zeros});
  const auto reverse = apply(Mode::Reverse, {x, ones, zeros, weights});
  for (T *array : memory)
    require(cudaFree(array));
  return check::differs("derivative is not all zero", 0, tangent != zeros && gradient != ones, 1) |
         check::differs("value after forward", forward[Y], value) |
         check::differs("value after reverse", reverse[Y], value) |
         check::differs("forward", forward[DY], tangent) |
         check::differs("reverse", reverse[DX], gradient);
}

inline int named(int failed, const char *name) { return failed && std::printf("in %s\n", name); }

// The map runs once in each thread of one block.
template <class T, Map<T> map> int on_device(int threads, int inputs, int outputs) {
  auto run = [&](auto... args) { kernel<T, map><<<1, threads>>>(args...); };
  return named(compare<T>(run, inputs, outputs), __PRETTY_FUNCTION__);
}

template <class T, Map<T> map> int on_host(int inputs, int outputs) {
  auto run = [](Mode mode, T *x, T *dx, T *y, T *dy) {
    if (mode == Mode::Primal)
      map(x, y);
    else if (mode == Mode::Forward)
      __fwddiff<void>((void *)map, x, dx, y, dy);
    else
      __autodiff<void>((void *)map, x, dx, y, dy);
  };
  return named(compare<T>(run, inputs, outputs), __PRETTY_FUNCTION__);
}

} // namespace exact
