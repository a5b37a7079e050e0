// Cross sections for Monte Carlo transport: each particle searches a grid of energies, and
// interpolates between two rows of a table. A quarter of them are thermal, and share a few rows.
#include "workload.cuh"

constexpr int Particles = Small ? 1 << 10 : 1 << 22, Points = Small ? 1 << 8 : 1 << 17;
constexpr int Channels = 5, ThermalPoints = 16, Threads = 256;

struct Place {
  int row;
  float fraction;
};

__device__ inline Place locate(const float *grid, int points, float energy) {
  int low = 0, high = points - 1;
  while (high - low > 1) {
    const int middle = (low + high) / 2;
    if (grid[middle] <= energy)
      low = middle;
    else
      high = middle;
  }
  return {low, (energy - grid[low]) / (grid[high] - grid[low])};
}

// Channel c of a particle's result lies at c * Particles.
__device__ void look_up(const float *energies, const float *grid, int points, const float *table,
                        float *y) {
  const int i = thread_index();
  const Place place = locate(grid, points, energies[i]);
  const float *below = table + place.row * Channels, *above = below + Channels;
  for (int c = 0; c < Channels; ++c)
    y[c * Particles + i] = below[c] + place.fraction * (above[c] - below[c]);
}

__global__ void primal(const float *energies, const float *grid, int points, const float *table,
                       float *y) {
  look_up(energies, grid, points, table, y);
}

__global__ void generated(const float *energies, const float *grid, int points, const float *table,
                          float *dtable, float *y, float *dy) {
  AUTODIFF(look_up, ad_const, energies, ad_const, grid, ad_const, points, ad_dup, table, dtable,
           ad_dupnoneed, y, dy);
}

// A particle's terms are adjacent in the table, so they are handed to adjacent lanes, whose atomics
// coalesce. The thermal rows are summed in shared memory first.
__global__ void hand(const float *__restrict__ energies, const float *__restrict__ grid, int points,
                     float *dtable, float *__restrict__ dy) {
  constexpr int Terms = 2 * Channels, Hot = ThermalPoints * Channels;
  static_assert(Hot <= Threads);
  __shared__ float terms[Threads * Terms], hot[Hot];
  __shared__ int starts[Threads];
  const int i = thread_index(), t = threadIdx.x;
  const Place place = locate(grid, points, energies[i]);
  starts[t] = place.row * Channels;
  for (int c = 0; c < Channels; ++c) {
    const float seed = dy[c * Particles + i];
    dy[c * Particles + i] = 0;
    terms[t * Terms + c] = seed - seed * place.fraction;
    terms[t * Terms + Channels + c] = seed * place.fraction;
  }
  if (t < Hot)
    hot[t] = 0;
  __syncthreads();
  for (int k = t; k < Threads * Terms; k += Threads) {
    const int entry = starts[k / Terms] + k % Terms;
    if (entry < Hot)
      atomicAdd(&hot[entry], terms[k]);
    else
      atomicAdd(&dtable[entry], terms[k]);
  }
  __syncthreads();
  if (t < Hot)
    atomicAdd(&dtable[t], hot[t]);
}

Workload make_workload() {
  unsigned state = 3;
  std::vector<float> levels(Points), drawn(Particles);
  for (int k = 1; k < Points; ++k)
    levels[k] = levels[k - 1] + 0.5f + next_fraction(state);
  for (float &energy : drawn) {
    const bool thermal = next_fraction(state) < 0.25f;
    energy = next_fraction(state) * levels[(thermal ? ThermalPoints : Points) - 1];
  }
  const Floats grid = upload(levels), energies = upload(drawn);
  const Floats table = uniform(Points * Channels, 0.1f, 10, 1), dtable = zeros(table.size);
  const Floats y = zeros(Particles * Channels), dy = zeros(y.size);
  const int blocks = Particles / Threads;
  // The result is linear in the table, so its derivative need not read that.
  Workload work{.inputs = {energies, grid}, .seed = dy, .results = {dtable}};
  work.primal = [=] {
    primal<<<blocks, Threads>>>(energies.data, grid.data, Points, table.data, y.data);
  };
  work.hand = [=] {
    hand<<<blocks, Threads>>>(energies.data, grid.data, Points, dtable.data, dy.data);
  };
  work.generated = [=] {
    generated<<<blocks, Threads>>>(energies.data, grid.data, Points, table.data, dtable.data,
                                   y.data, dy.data);
  };
  return work;
}
