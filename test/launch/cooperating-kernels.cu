// Launched kernels may use shared memory of either kind, shuffles and atomics.
// RUN: env ADPASS_EMU_LEAKS=1 %check %s
#include "launch.cuh"

AD_DIFFERENTIABLE __global__ void sum_of_squares(const double *in, double *total, int n) {
  extern __shared__ double partial[];
  const int t = threadIdx.x, i = thread_index();
  partial[t] = i < n ? in[i] * in[i] : 0;
  for (int half = blockDim.x / 2; half >= 32; half /= 2) {
    __syncthreads();
    if (t < half)
      partial[t] += partial[t + half];
  }
  if (t >= 32)
    return;
  double sum = partial[t];
  for (int by = 16; by; by /= 2)
    sum += __shfl_down_sync(~0u, sum, by);
  if (t == 0)
    atomicAdd(total, sum);
}

AD_DIFFERENTIABLE __global__ void largest(const double *in, double *best, int n) {
  if (thread_index() >= n)
    return;
  const double own = in[thread_index()] * in[thread_index()];
  auto *word = reinterpret_cast<unsigned long long *>(best);
  for (unsigned long long seen = *word, guess = ~seen; guess != seen;) {
    guess = seen;
    seen = atomicCAS(word, guess, __double_as_longlong(fmax(__longlong_as_double(guess), own)));
  }
}

AD_DIFFERENTIABLE __global__ void normalise(double *data, const double *totals, int n) {
  __shared__ double factor;
  if (threadIdx.x == 0)
    factor = totals[1] * rsqrt(totals[0]);
  __syncthreads();
  if (thread_index() < n)
    data[thread_index()] *= factor;
}

void pipeline(const double *x, double *y, int n) {
  const OnDevice data(x, n), totals(2);
  cudaMemset(totals, 0, totals.bytes);
  sum_of_squares<<<2, 64, 64 * sizeof(double)>>>(data, totals, n);
  largest<<<3, 40>>>(data, totals + 1, n);
  normalise<<<3, 40>>>(data, totals, n);
  data.download(y);
}

int main() { return check_host<pipeline>(100, 100, 100); }
