// Deterministic mode gives the right gradient, with no warning, and the same bits however the
// threads are scheduled. The terms span many orders of magnitude, so any other order would show.
//
// RUN: %check %s -Werror -mllvm -adpass-deterministic
#include "launch.cuh"
#include <algorithm>
#include <span>

constexpr int Threads = 48, Blocks = 35, Count = Threads * Blocks - 7, Bins = 5;

template <class T> __device__ void scale(const T *a, const T *x, T *y) {
  if (const int i = thread_index(); i < Count)
    y[i] = *a * x[i];
}

// Each warp adds to the shadow of the tile, and then the block to that of a.
template <class T> __device__ void scale_in_block(const T *a, const T *x, T *y) {
  __shared__ T tile[2];
  if (threadIdx.x < 2)
    tile[threadIdx.x] = *a;
  __syncthreads();
  if (const int i = thread_index(); i < Count)
    y[i] = tile[i % 2] * x[i];
}

template <class T, auto map> __global__ void request(T *a, T *da, T *x, T *y, T *dy) {
  __autodiff<void>((void *)map, a, da, ad_const, x, y, dy);
}

template <class T>
AD_DIFFERENTIABLE __global__ void gather(const T *table, const T *x, T *y, T one) {
  struct Pair {
    T first, second;
  };
  __shared__ Pair tile[2];
  if (threadIdx.x < 2)
    tile[threadIdx.x] = reinterpret_cast<const Pair *>(table)[threadIdx.x];
  __syncthreads();
  if (const int i = thread_index(), bin = i * i % Bins; i < Count)
    y[i] = one * (tile[i / Count].second * (bin == 1) + table[bin] * (bin != 1)) * x[i];
}

// The shadow is taken where it was added to a moment ago.
template <class T> AD_DIFFERENTIABLE __global__ void rotate(T *y) {
  T *own = y + blockIdx.x * Threads;
  const bool inside = thread_index() < Count;
  if (inside)
    own[threadIdx.x] *= 2;
  __syncthreads();
  const T first = own[threadIdx.x / 8];
  __syncthreads();
  if (inside)
    own[threadIdx.x] = first;
}

template <class T> AD_DIFFERENTIABLE __global__ void total(const T *y, T weight, T *sum) {
  if (const int i = thread_index(); i < Count)
    atomicAdd(sum, weight * y[i]);
}

// Each element is one thread's own in each array, but the arrays overlap.
template <class T>
AD_DIFFERENTIABLE __global__ void blend(const T *a, const T *b, const T *c, const T *x, T *y) {
  if (const int i = thread_index(); i < 3)
    y[i] = a[i] * x[i + 8] + b[i] * x[i + 9] + c[i] * x[i + 10];
}

template <class T> void blend_neighbours(const T *a, const T *x, T *y) {
  blend<T><<<3, 1>>>(a, a + 1, a + 2, x, y);
}

// The gradient depends on the value of an atomic sum.
template <class T> T pipeline(const T *table, const T *x, T *y, T weight) {
  const T zero = 0;
  T sum;
  const OnDevice<T> on_device(&zero, 1);
  gather<T><<<Blocks, Threads>>>(table, x, y, 1);
  rotate<T><<<Blocks, Threads>>>(y);
  total<T><<<Blocks, Threads>>>(y, weight, on_device);
  on_device.download(&sum);
  return sum * sum;
}

template <class T> struct Case {
  std::vector<T> x = std::vector<T>(Count);

  Case() {
    const check::Array random = check::sample(Count, 1);
    for (int i = 0; i < Count; ++i)
      x[i] = std::ldexp(i % 4 ? random[i] : -random[i], i * 7 % 60 - 40);
  }

  template <class Run> int expect(const char *name, const std::vector<long double> &want, Run run) {
    const std::vector<T> ones(Count, 1), zeros(Count);
    std::vector<T> first;
    for (int round = 0; round < 3; ++round) {
      const OnDevice<T> a(ones.data(), Bins), da(zeros.data(), Bins), in(x.data(), Count);
      const OnDevice<T> y(Count), dy(ones.data(), Count);
      run(a, da, in, y, dy);
      std::vector<T> got(Bins);
      da.download(got.data());
      check::require(cudaGetLastError());
      first = round ? first : got;
      auto close = [](long double exact, T value) {
        return value == exact || (std::isnan(value) && std::isnan(exact)) ||
               std::fabs(value - exact) <= (sizeof(T) == 4 ? 1e-5 : 1e-14) * std::fabs(exact);
      };
      if (!std::ranges::equal(std::as_bytes(std::span(got)), std::as_bytes(std::span(first))) ||
          !std::equal(want.begin(), want.end(), got.begin(), close))
        return std::printf("FAIL %s, round %d: got %.17g, want %.17Lg\n", name, round, got[0],
                           want[0]);
    }
    return 0;
  }

  int in_kernels() {
    long double sum = 0;
    for (const T term : x)
      sum += term;
    return expect("scale", {sum},
                  [](auto &...on) { request<T, scale<T>><<<Blocks, Threads>>>(on...); }) ||
           expect("in block", {sum},
                  [](auto &...on) { request<T, scale_in_block<T>><<<Blocks, Threads>>>(on...); });
  }

  int from_host() {
    std::vector<long double> want(Bins);
    long double sum = 0;
    for (int i = 0; i < Count; ++i) {
      const int from = i / Threads * Threads + i % Threads / 8;
      want[from * from % Bins] += 6.0L * x[from], sum += 6.0L * x[from];
    }
    for (long double &entry : want)
      entry *= 2 * sum;
    return expect("pipeline", want, [](T *table, T *gradient, T *x, T *y, T *dy) {
      cudaMemset(dy, 0, Count * sizeof(T));
      __autodiff<T>((void *)pipeline<T>, table, gradient, ad_const, x, y, dy, T(3));
    });
  }

  int overlapping() {
    return expect("overlapping", {x[8], 2.0L * x[9], 3.0L * x[10]},
                  [](T *a, T *da, T *x, T *y, T *dy) {
                    __autodiff<void>((void *)blend_neighbours<T>, a, da, ad_const, x, y, dy);
                  });
  }

  int with(T one, T other) {
    x[5] = one, x[700] = other;
    return in_kernels();
  }

  int run() {
    return in_kernels() || from_host() || overlapping() || with(INFINITY, 1) ||
           with(-INFINITY, INFINITY);
  }
};

int main() {
  Case<double> tiny;
  std::fill(tiny.x.begin(), tiny.x.end(), 0x1p-1070);
  return Case<float>().run() || Case<double>().run() || tiny.in_kernels();
}
