// Threads share 16-bit numbers through memory, shuffles and atomics.
// RUN: %check %s -O2
// RUN: %check %s -O0 -DNUMBER=__nv_bfloat16
// The headers do some of this in software on older GPUs.
// RUN: %ptx --no-offload-arch=sm_90 --offload-arch=sm_80 -O1 -DNUMBER=__nv_bfloat16 %s | \
// RUN:   FileCheck %s
// CHECK: .target sm_80
#include "half.cuh"

using T = NUMBER;
using P = Pair<T>;

// Neighbours add to the two halves of one word, and all threads to x[0]. The last word is cut.
__device__ void stencil(const T *x, T *y) {
  __shared__ T tile[39];
  const int i = threadIdx.x;
  tile[i] = __ldg(x + i);
  __syncthreads();
  y[i] = tile[(i + 1) % 39] * tile[i] + x[0];
}

__device__ void shuffles(const T *x, T *y) {
  const int i = threadIdx.x;
  const P own = __ldg(reinterpret_cast<const P *>(x) + i);
  const P other = __lowhigh2highlow(__shfl_xor_sync(~0U, own, 5));
  const T below = __shfl_up_sync(~0U, own.y, 1), first = __shfl_sync(~0U, own.x, 0, 4);
  reinterpret_cast<P *>(y)[i] = __hfma2(own, other, P(below, first));
}

__device__ void atomics(const T *x, T *y) {
  __shared__ T sums[4];
  const int i = threadIdx.x;
  if (i < 4)
    sums[i] = 0;
  __syncthreads();
  atomicAdd(sums + i % 4, x[i] * x[15 - i]);
  atomicAdd(reinterpret_cast<P *>(y) + i % 2, P(x[i], x[i / 2]));
  __syncthreads();
  if (i < 4)
    y[4 + i] = sums[i];
}

__device__ void wide_accesses(const T *x, T *y) {
  uint4 packed = reinterpret_cast<const uint4 *>(x)[threadIdx.x];
  P *pairs = reinterpret_cast<P *>(&packed);
  for (int k = 0; k < 3; ++k)
    pairs[k] *= pairs[k + 1];
  reinterpret_cast<uint4 *>(y)[threadIdx.x] = packed;
}

struct Entry {
  short index;
  T value;
};

__device__ void copies(const T *x, T *y) {
  __shared__ Entry entries[8];
  const int i = threadIdx.x;
  entries[i] = {short(7 - i), x[i]};
  __syncthreads();
  const Entry next = entries[(i + 1) % 8];
  y[next.index] = next.value;
  memcpy(y + 8 + 4 * i, x, (1 + i % 4) * sizeof(T));
}

// Added one at a time, ones would stop counting at 2048 in a half, and at 256 in a bfloat.
__device__ T repeated(const T *scale, int count) {
  float sum = 0;
  for (int k = 0; k < count; ++k)
    sum += float(*scale);
  return sum;
}

__global__ void sum_of_ones(const T *scale, T *gradient, int count) {
  __autodiff<void>((void *)repeated, scale, gradient, count);
}

__device__ void double_pair(const P *x, P *y) { *y = *x + *x; }

__global__ void reads_own_gradient(const P *x, P *dx, P *seen) {
  P y, dy(3, 4);
  __autodiff<void>((void *)double_pair, x, dx, &y, &dy);
  *seen = *dx;
}

int sums_are_complete() {
  T *cells;
  check::require(cudaMallocManaged(&cells, 8 * sizeof(T)));
  std::fill_n(cells, 8, T(0));
  P *pairs = reinterpret_cast<P *>(cells);
  sum_of_ones<<<2, 256>>>(cells, cells + 2, 16);
  reads_own_gradient<<<1, 1>>>(pairs, pairs + 2, pairs + 3);
  check::require(cudaDeviceSynchronize());
  return check::differs("sums", {cells + 2, cells + 8}, {8192, 0, 6, 8, 6, 8});
}

int main() {
  using exact::on_device;
  return on_device<T, stencil>(39, 39, 39) | on_device<T, shuffles>(32, 64, 64) |
         on_device<T, atomics>(16, 16, 8) | on_device<T, wide_accesses>(2, 16, 16) |
         on_device<T, copies>(8, 8, 40) | sums_are_complete();
}
