// A product of square matrices, through tiles in shared memory: barriers in a loop.
#include "workload.cuh"

constexpr int Tile = 16;

__device__ void multiply(const float *a, const float *b, float *y, int n) {
  __shared__ float left[Tile][Tile], right[Tile][Tile];
  const int r = threadIdx.y, c = threadIdx.x;
  const int row = blockIdx.y * Tile + r, column = blockIdx.x * Tile + c;
  float sum = 0;
  for (int start = 0; start < n; start += Tile) {
    left[r][c] = a[row * n + start + c];
    right[r][c] = b[(start + r) * n + column];
    __syncthreads();
    for (int k = 0; k < Tile; ++k)
      sum += left[r][k] * right[k][c];
    __syncthreads();
  }
  y[row * n + column] = sum;
}

__global__ void primal(const float *a, const float *b, float *y, int n) { multiply(a, b, y, n); }

__global__ void generated(const float *a, float *da, const float *b, float *db, float *y, float *dy,
                          int n) {
  AUTODIFF(multiply, ad_dup, a, da, ad_dup, b, db, ad_dupnoneed, y, dy, ad_const, n);
}

// A block multiplies its tile of the seed by each transposed tile of the factors. A thread keeps
// its row and column of the seed in registers, and the padding spares the transposes bank
// conflicts.
__global__ void hand(const float *__restrict__ a, float *da, const float *__restrict__ b, float *db,
                     float *dy, int n) {
  __shared__ float seeds[Tile][Tile], left[Tile][Tile], right[Tile][Tile + 1];
  const int r = threadIdx.y, c = threadIdx.x;
  const int row = blockIdx.y * Tile + r, column = blockIdx.x * Tile + c;
  seeds[r][c] = dy[row * n + column];
  dy[row * n + column] = 0;
  __syncthreads();
  float across[Tile], down[Tile];
#pragma unroll
  for (int k = 0; k < Tile; ++k)
    across[k] = seeds[r][k], down[k] = seeds[k][c];
  for (int start = 0; start < n; start += Tile) {
    const int in_a = row * n + start + c, in_b = (start + r) * n + column;
    left[r][c] = a[in_a], right[r][c] = b[in_b];
    __syncthreads();
    float dleft = 0, dright = 0;
#pragma unroll
    for (int k = 0; k < Tile; ++k)
      dleft += across[k] * right[c][k], dright += left[k][r] * down[k];
    atomicAdd(&da[in_a], dleft), atomicAdd(&db[in_b], dright);
    __syncthreads();
  }
}

Workload make_workload() {
  const int n = Small ? 32 : 1024;
  const Floats a = uniform(n * n, -1, 1, 1), da = zeros(n * n), y = zeros(n * n);
  const Floats b = uniform(n * n, -1, 1, 2), db = zeros(n * n), dy = zeros(n * n);
  const dim3 grid(n / Tile, n / Tile), block(Tile, Tile);
  Workload work{.inputs = {a, b}, .seed = dy, .results = {da, db}};
  work.primal = [=] { primal<<<grid, block>>>(a.data, b.data, y.data, n); };
  work.hand = [=] { hand<<<grid, block>>>(a.data, da.data, b.data, db.data, dy.data, n); };
  work.generated = [=] {
    generated<<<grid, block>>>(a.data, da.data, b.data, db.data, y.data, dy.data, n);
  };
  return work;
}
