// One step of lattice Boltzmann (D2Q9) on a torus: collide at a shared rate, then stream.
#include "workload.cuh"

constexpr int Side = Small ? 32 : 2048, Cells = Side * Side, Directions = 9;

__device__ constexpr int east(int q) { return q % 3 - 1; }
__device__ constexpr int north(int q) { return q / 3 - 1; }
__device__ constexpr float weight(int q) { return (east(q) ? 1 : 4) * (north(q) ? 1 : 4) / 36.0f; }

// Population q of a cell lies at q * Cells. This is where it streams to.
__device__ inline int target(unsigned cell, int q) {
  const unsigned column = (cell + east(q)) % Side, row = (cell / Side + north(q)) % Side;
  return q * Cells + row * Side + column;
}

struct Cell {
  float f[Directions], density = 0, u = 0, v = 0;

  __device__ Cell(const float *populations, int cell) {
#pragma unroll
    for (int q = 0; q < Directions; ++q) {
      f[q] = populations[q * Cells + cell];
      density += f[q], u += east(q) * f[q], v += north(q) * f[q];
    }
    u /= density, v /= density;
  }

  __device__ float along(int q) const { return east(q) * u + north(q) * v; }

  // The part of the density that goes in direction q at equilibrium.
  __device__ float share(int q) const {
    return weight(q) * (1 + 3 * along(q) + 4.5f * along(q) * along(q) - 1.5f * (u * u + v * v));
  }
};

__device__ void collide_and_stream(const float *f, const float *rate, float *y) {
  const int i = thread_index();
  const Cell cell(f, i);
  const float omega = *rate;
#pragma unroll
  for (int q = 0; q < Directions; ++q)
    y[target(i, q)] = cell.f[q] + omega * (cell.density * cell.share(q) - cell.f[q]);
}

__global__ void primal(const float *f, const float *rate, float *y) {
  collide_and_stream(f, rate, y);
}

__global__ void generated(const float *f, float *df, const float *rate, float *drate, float *y,
                          float *dy) {
  AUTODIFF(collide_and_stream, ad_dup, f, df, ad_dup, rate, drate, ad_dupnoneed, y, dy);
}

// Streaming is a permutation, so no other thread touches this one's shadows. All loads come first.
__global__ void hand(const float *__restrict__ f, float *__restrict__ df,
                     const float *__restrict__ rate, float *drate, float *__restrict__ dy) {
  const int i = thread_index();
  float seed[Directions], before[Directions];
#pragma unroll
  for (int q = 0; q < Directions; ++q)
    seed[q] = dy[target(i, q)], before[q] = df[q * Cells + i];
  const Cell cell(f, i);
  const float omega = *rate;
  // du and dv lack a factor of the density, which the division in u and v would take out again.
  float domega = 0, ddensity = 0, du = 0, dv = 0;
#pragma unroll
  for (int q = 0; q < Directions; ++q) {
    const float slope = 3 + 9 * cell.along(q);
    domega += seed[q] * (cell.density * cell.share(q) - cell.f[q]);
    ddensity += seed[q] * cell.share(q);
    du += seed[q] * weight(q) * (east(q) * slope - 3 * cell.u);
    dv += seed[q] * weight(q) * (north(q) * slope - 3 * cell.v);
  }
#pragma unroll
  for (int q = 0; q < Directions; ++q) {
    const float moments = ddensity + du * (east(q) - cell.u) + dv * (north(q) - cell.v);
    df[q * Cells + i] = before[q] + (1 - omega) * seed[q] + omega * moments;
    dy[target(i, q)] = 0;
  }
  block_add(drate, domega);
}

Workload make_workload() {
  const size_t size = size_t(Directions) * Cells;
  // Collisions conserve mass, so with an independent seed the rate's gradient would cancel to
  // noise.
  const Floats f = uniform(size, 0.05f, 0.15f, SeedStream), df = zeros(size);
  const Floats y = zeros(size), dy = zeros(size), rate = upload<float>({1.7f}), drate = zeros(1);
  Workload work{.inputs = {f, rate}, .seed = dy, .results = {df, drate}};
  work.primal = [=] { primal<<<Cells / 256, 256>>>(f.data, rate.data, y.data); };
  work.hand = [=] { hand<<<Cells / 256, 256>>>(f.data, df.data, rate.data, drate.data, dy.data); };
  work.generated = [=] {
    generated<<<Cells / 256, 256>>>(f.data, df.data, rate.data, drate.data, y.data, dy.data);
  };
  return work;
}
