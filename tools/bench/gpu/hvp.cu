// A gradient and a Hessian-vector product in every thread: forward mode over reverse mode.
#include "workload.cuh"

constexpr int Size = 16, Batch = Small ? 1 << 9 : 1 << 21;

// Coordinate k of a point lies at k * Batch.
__device__ void rosenbrock(const float *x, float *y) {
  float sum = 0;
  for (int k = 0; k + 1 < Size; ++k) {
    const float a = x[k * Batch], bend = x[(k + 1) * Batch] - a * a;
    sum += 100 * bend * bend + (1 - a) * (1 - a);
  }
  *y = sum;
}

__device__ void gradient(const float *x, float *g) {
  float y, dy = 1;
  AUTODIFF(rosenbrock, ad_dup, x, g, ad_dupnoneed, &y, &dy);
}

__global__ void primal(const float *x, float *y) {
  rosenbrock(x + thread_index(), y + thread_index());
}

__global__ void generated(const float *x, const float *v, float *g, float *hv) {
  const int i = thread_index();
  FWDDIFF(gradient, ad_dup, x + i, v + i, ad_dup, g + i, hv + i);
}

__global__ void hand(const float *__restrict__ x, const float *__restrict__ v, float *g,
                     float *hv) {
  const int i = thread_index();
  float next_g = 0, next_hv = 0;
  for (int k = 0; k < Size; ++k) {
    float own_g = next_g, own_hv = next_hv;
    if (k + 1 < Size) {
      const float a = x[i + k * Batch], da = v[i + k * Batch];
      const float bend = x[i + (k + 1) * Batch] - a * a,
                  dbend = v[i + (k + 1) * Batch] - 2 * a * da;
      own_g += -400 * bend * a - 2 * (1 - a), own_hv += -400 * (dbend * a + bend * da) + 2 * da;
      next_g = 200 * bend, next_hv = 200 * dbend;
    }
    atomicAdd(&g[i + k * Batch], own_g), atomicAdd(&hv[i + k * Batch], own_hv);
  }
}

Workload make_workload() {
  const size_t size = size_t(Size) * Batch;
  const Floats x = uniform(size, -1, 1, 1), v = zeros(size), y = zeros(Batch);
  const Floats g = zeros(size), hv = zeros(size);
  Workload work{.inputs = {x}, .seed = v, .consumes_seed = false, .results = {g, hv}};
  work.primal = [=] { primal<<<Batch / 256, 256>>>(x.data, y.data); };
  work.hand = [=] { hand<<<Batch / 256, 256>>>(x.data, v.data, g.data, hv.data); };
  work.generated = [=] { generated<<<Batch / 256, 256>>>(x.data, v.data, g.data, hv.data); };
  return work;
}
