// Threads exchange numbers through shuffles and atomic operations.
// RUN: %check %s -w
#include "block.cuh"

__device__ void every_shuffle(const double *x, double *y, int n) {
  const int t = threadIdx.x;
  const unsigned lanes = t < 32 ? ~0u : 0xffu;
  double v = x[t];
  v *= __shfl_up_sync(lanes, v, 1, 8);
  v += __shfl_down_sync(lanes, v * v, n, 8);
  v = sin(v) * __shfl_xor_sync(lanes, v, 5);
  v += x[t] * __shfl_sync(lanes, v, t * t % 7, 8);
  if (__ballot_sync(lanes, t % 2) & 2)
    v *= __shfl_sync(lanes, x[t], 3);
  y[t] = v;
}

__device__ void add_by_swapping(double *total, double term) {
  auto *word = reinterpret_cast<unsigned long long *>(total);
  unsigned long long found = *word, guess;
  do {
    guess = found;
    found = atomicCAS(word, guess, __double_as_longlong(term + __longlong_as_double(guess)));
  } while (guess != found);
}

__device__ void least_by_swapping(double *least, double own) {
  auto *word = reinterpret_cast<unsigned long long *>(least);
  for (unsigned long long guess = *word; own < __longlong_as_double(guess);) {
    const unsigned long long found = atomicCAS(word, guess, __double_as_longlong(own));
    if (found == guess)
      break;
    guess = found;
  }
}

__device__ void atomics(const double *x, double *y, int) {
  __shared__ double bins[4], least;
  const int t = threadIdx.x;
  const double own = x[thread_index()];
  if (t < 4)
    bins[t] = own;
  if (t == 0)
    least = 100;
  __syncthreads();
  atomicAdd(&bins[t % 4], own * own / 8);
  least_by_swapping(&least, own + 0.1 * t);
  __syncthreads();
  add_by_swapping(&y[t % 5], bins[t % 3] * least * own);
}

// Only this thread updates its cells, so the old values are well defined.
__device__ void old_values(const double *x, double *y, int) {
  double *cell = &y[2 * thread_index()];
  const double own = x[thread_index()];
  atomicAdd(cell, own * own);
  const double before = atomicAdd(cell, sin(own));
  const unsigned long long bits = __double_as_longlong(before * own);
  cell[1] =
      own * __longlong_as_double(atomicExch(reinterpret_cast<unsigned long long *>(cell), bits));
}

int main() {
  return CHECK_BODY(every_shuffle, 1, 40, 2, 40, 40) || CHECK_BODY(atomics, 2, 36, 0, 72, 5) ||
         CHECK_BODY(old_values, 1, 8, 0, 8, 16);
}
