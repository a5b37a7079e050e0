// Root-mean-square normalisation, a block to a row: shuffles, shared memory and barriers.
#include "workload.cuh"

constexpr int Width = 2048, Threads = 256, Rows = Small ? 4 : 1 << 15;

__device__ inline float row_sum(float value) {
  __shared__ float partial[Threads / 32];
  value = warp_sum(value);
  __syncthreads();
  if (threadIdx.x % 32 == 0)
    partial[threadIdx.x / 32] = value;
  __syncthreads();
  float sum = 0;
  for (float part : partial)
    sum += part;
  return sum;
}

__device__ void normalise(const float *x, const float *gain, float *y) {
  x += blockIdx.x * Width, y += blockIdx.x * Width;
  float squares = 0;
  for (int k = threadIdx.x; k < Width; k += Threads)
    squares += x[k] * x[k];
  const float scale = rsqrtf(row_sum(squares) / Width + 1e-5f);
  for (int k = threadIdx.x; k < Width; k += Threads)
    y[k] = x[k] * scale * gain[k];
}

__global__ void primal(const float *x, const float *gain, float *y) { normalise(x, gain, y); }

__global__ void generated(const float *x, float *dx, const float *gain, float *dgain, float *y,
                          float *dy) {
  AUTODIFF(normalise, ad_dup, x, dx, ad_dup, gain, dgain, ad_dupnoneed, y, dy);
}

__global__ void hand(const float *__restrict__ x, float *__restrict__ dx,
                     const float *__restrict__ gain, float *__restrict__ dgain,
                     float *__restrict__ dy) {
  x += blockIdx.x * Width, dx += blockIdx.x * Width, dy += blockIdx.x * Width;
  float squares = 0, dscale = 0;
  for (int k = threadIdx.x; k < Width; k += Threads)
    squares += x[k] * x[k], dscale += dy[k] * x[k] * gain[k];
  const float scale = rsqrtf(row_sum(squares) / Width + 1e-5f);
  const float slope = -row_sum(dscale) * scale * scale * scale / Width;
  for (int k = threadIdx.x; k < Width; k += Threads) {
    const float seed = dy[k];
    dy[k] = 0;
    dx[k] += seed * scale * gain[k] + slope * x[k];
    atomicAdd(&dgain[k], seed * x[k] * scale);
  }
}

Workload make_workload() {
  const size_t size = size_t(Rows) * Width;
  const Floats x = uniform(size, -1, 2, 1), dx = zeros(size), y = zeros(size), dy = zeros(size);
  const Floats gain = uniform(Width, 0.5f, 1.5f, 2), dgain = zeros(Width);
  Workload work{.inputs = {x, gain}, .seed = dy, .results = {dx, dgain}};
  work.primal = [=] { primal<<<Rows, Threads>>>(x.data, gain.data, y.data); };
  work.hand = [=] { hand<<<Rows, Threads>>>(x.data, dx.data, gain.data, dgain.data, dy.data); };
  work.generated = [=] {
    generated<<<Rows, Threads>>>(x.data, dx.data, gain.data, dgain.data, y.data, dy.data);
  };
  return work;
}
