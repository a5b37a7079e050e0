// Additions that share a round of shuffles or a row of memory, in warps that are whole, partial,
// divergent, or made of several rows of a block. Each gradient is compared with forward mode's on
// the host. The numbers are small integers, so every sum is exact.
//
// RUN: %check %s
#include "check.cuh"

constexpr int Inputs = 256;

// All lanes walk along the same records, for a number of trips that leaves a remainder.
template <class T> __host__ __device__ T walk(const T *x, int thread, int row, int n) {
  T sum = 0;
  for (int j = 0; j < n; ++j)
    sum += x[3 * j] * x[3 * j + 2] * T(thread % 5) + x[3 * j + 1];
  return sum;
}

// The lanes of each row of the block agree.
template <class T> __host__ __device__ T by_row(const T *x, int thread, int row, int n) {
  T sum = 0;
  for (int k = 0; k < 6; ++k)
    sum += x[6 * row + k] * T(thread + k);
  return sum;
}

// Rows of a table at every alignment, with a crowd on the first. A third of the lanes stay away.
template <class T> __host__ __device__ T look_up(const T *x, int thread, int row, int n) {
  const T *entry = x + 5 * (thread % 4 ? thread * 7 % 41 : 0);
  return n % 2 && thread % 3 == 0 ? 0 : entry[0] * entry[1] + entry[2] * entry[3] + entry[4];
}

// Records of a thread's own, and neighbours that overlap.
template <class T> __host__ __device__ T own_record(const T *x, int thread, int row, int n) {
  return x[3 * thread] * x[3 * thread + 1] + x[3 * thread + 2] + x[thread] * x[thread + 1];
}

template <class T> using Term = T(const T *, int, int, int);

template <class T, Term<T> term> __global__ void gradient(const T *x, T *dx, int n) {
  const int thread = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  __autodiff<void>((void *)term, x, dx, thread, int(threadIdx.y), n);
}

template <class T, Term<T> term> int compare(const char *name) {
  T *x, *dx;
  cudaMallocManaged(&x, Inputs * sizeof(T));
  cudaMallocManaged(&dx, Inputs * sizeof(T));
  int failures = 0, n = 10;
  for (const dim3 block : {dim3(32), dim3(41), dim3(16, 2), dim3(8, 4), dim3(12, 3)}) {
    for (int k = 0; k < Inputs; ++k)
      x[k] = k * 5 % 7 - 3, dx[k] = 0;
    gradient<T, term><<<2, block>>>(x, dx, ++n);
    check::require(cudaDeviceSynchronize());
    for (int k = 0; k < Inputs; ++k) {
      T direction[Inputs] = {}, want = 0;
      direction[k] = 1;
      for (int thread = 0; thread < 2 * block.x * block.y; ++thread)
        want +=
            __fwddiff<T>((void *)term, x, direction, thread, int(thread / block.x % block.y), n);
      failures += check::differs(name, k, dx[k], want);
    }
  }
  cudaFree(x), cudaFree(dx);
  return failures;
}

#define COMPARE(term) (compare<float, term<float>>(#term) + compare<double, term<double>>(#term))

// A store comes between the loads of one batch, and for every other thread it feeds the second.
__device__ void in_place(const double *x, double *y, int n) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  double *row = y + 4 * (thread * 5 % n);
  row[0] = x[thread], row[1] = x[n], row[2] = 1;
  __syncwarp();
  row[1 + thread % 2 * 2] = row[0] * x[thread];
  row[2] = row[1] * row[0];
}

int main() {
  return COMPARE(walk) + COMPARE(by_row) + COMPARE(look_up) + COMPARE(own_record) ||
         check_device<in_place>(2, 32, 64, 65, 256);
}
