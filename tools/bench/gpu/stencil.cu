// One step of nonlinear diffusion on a cube, with one shared coefficient.
#include "workload.cuh"

constexpr int Side = Small ? 16 : 384, Plane = Side * Side, Cells = Side * Plane;

__device__ inline bool inside(int i) {
  const int a = i % Side, b = i / Side % Side, c = i / Plane;
  return a > 0 && a < Side - 1 && b > 0 && b < Side - 1 && c > 0 && c < Side - 1;
}

__device__ inline float laplacian(const float *u, int i) {
  return u[i - 1] + u[i + 1] + u[i - Side] + u[i + Side] + u[i - Plane] + u[i + Plane] - 6 * u[i];
}

__device__ void diffuse(const float *u, const float *rate, float *y) {
  const int i = thread_index();
  if (inside(i))
    y[i] = u[i] + *rate * u[i] * u[i] * laplacian(u, i);
}

__global__ void primal(const float *u, const float *rate, float *y) { diffuse(u, rate, y); }

__global__ void generated(const float *u, float *du, const float *rate, float *drate, float *y,
                          float *dy) {
  AUTODIFF(diffuse, ad_dup, u, du, ad_dup, rate, drate, ad_dupnoneed, y, dy);
}

__global__ void hand(const float *u, float *du, const float *rate, float *drate, float *dy) {
  const int i = thread_index();
  float own = 0;
  if (inside(i)) {
    const float seed = dy[i], centre = u[i], curve = laplacian(u, i),
                spread = seed * *rate * centre * centre;
    dy[i] = 0;
    own = seed * centre * centre * curve;
    atomicAdd(&du[i], seed * (1 + 2 * *rate * centre * curve) - 6 * spread);
    atomicAdd(&du[i - 1], spread), atomicAdd(&du[i + 1], spread);
    atomicAdd(&du[i - Side], spread), atomicAdd(&du[i + Side], spread);
    atomicAdd(&du[i - Plane], spread), atomicAdd(&du[i + Plane], spread);
  }
  block_add(drate, own);
}

Workload make_workload() {
  const Floats u = uniform(Cells, 0, 1, 1), du = zeros(Cells), y = zeros(Cells), dy = zeros(Cells);
  const Floats rate = upload<float>({0.1f}), drate = zeros(1);
  Workload work{.inputs = {u, rate}, .seed = dy, .results = {du, drate}};
  work.primal = [=] { primal<<<Cells / 512, 512>>>(u.data, rate.data, y.data); };
  work.hand = [=] { hand<<<Cells / 512, 512>>>(u.data, du.data, rate.data, drate.data, dy.data); };
  work.generated = [=] {
    generated<<<Cells / 512, 512>>>(u.data, du.data, rate.data, drate.data, y.data, dy.data);
  };
  return work;
}
