// All-pairs potential. In each iteration a whole warp reads the same body.
#include "workload.cuh"

constexpr float Softening = 0.01f;

// A body is x, y, z and mass.
__device__ void potential(const float *bodies, float *y, int n) {
  const int i = thread_index();
  const float *own = bodies + 4 * i;
  float sum = 0;
  for (int j = 0; j < n; ++j) {
    const float *other = bodies + 4 * j;
    const float a = own[0] - other[0], b = own[1] - other[1], c = own[2] - other[2];
    sum += other[3] * rsqrtf(a * a + b * b + c * c + Softening);
  }
  y[i] = sum;
}

__global__ void primal(const float *bodies, float *y, int n) { potential(bodies, y, n); }

__global__ void generated(const float *bodies, float *shadow, float *y, float *dy, int n) {
  AUTODIFF(potential, ad_dup, bodies, shadow, ad_dupnoneed, y, dy, ad_const, n);
}

// Sums two values over a pair of lanes with one shuffle: each lane is left with one of the sums.
__device__ inline float fold(float low, float high, int step) {
  const bool upper = threadIdx.x & step;
  return (upper ? high : low) + __shfl_xor_sync(~0u, upper ? low : high, step);
}

__global__ void hand(const float *__restrict__ bodies, float *shadow, float *dy, int n) {
  const int i = thread_index(), lane = threadIdx.x % 32;
  const float *own = bodies + 4 * i, dsum = dy[i];
  dy[i] = 0;
  float da = 0, db = 0, dc = 0;
#pragma unroll 8
  for (int j = 0; j < n; ++j) {
    const float *other = bodies + 4 * j;
    const float a = own[0] - other[0], b = own[1] - other[1], c = own[2] - other[2];
    const float r = rsqrtf(a * a + b * b + c * c + Softening), pull = dsum * other[3] * r * r * r;
    da -= pull * a, db -= pull * b, dc -= pull * c;
    float sum = fold(fold(pull * a, pull * b, 1), fold(pull * c, dsum * r, 1), 2);
    for (int step = 4; step < 32; step *= 2)
      sum += __shfl_xor_sync(~0u, sum, step);
    if (lane < 4)
      atomicAdd(&shadow[4 * j + lane], sum);
  }
  atomicAdd(&shadow[4 * i], da), atomicAdd(&shadow[4 * i + 1], db),
      atomicAdd(&shadow[4 * i + 2], dc);
}

Workload make_workload() {
  const int n = Small ? 1 << 7 : 1 << 15;
  const Floats bodies = uniform(4 * n, 0, 1, 1), shadow = zeros(4 * n), y = zeros(n), dy = zeros(n);
  Workload work{.inputs = {bodies}, .seed = dy, .results = {shadow}};
  work.primal = [=] { primal<<<n / 128, 128>>>(bodies.data, y.data, n); };
  work.hand = [=] { hand<<<n / 128, 128>>>(bodies.data, shadow.data, dy.data, n); };
  work.generated = [=] {
    generated<<<n / 128, 128>>>(bodies.data, shadow.data, y.data, dy.data, n);
  };
  return work;
}
