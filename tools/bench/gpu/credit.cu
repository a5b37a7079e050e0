// Sparse rows gather probabilities, then a clamped negative log-likelihood. Its gradient scatters.
#include "sparse-rows.cuh"
#include "workload.cuh"

constexpr float Floor = 1e-6f;

__device__ void loss(const unsigned *rows, const unsigned *columns, const float *p, float *y,
                     int n) {
  const int row = thread_index();
  if (row >= n)
    return;
  float sum = 0;
  for (unsigned k = rows[row], end = rows[row + 1]; k < end; ++k)
    sum += p[columns[k]];
  y[row] = -logf(fmaxf(row % 3 ? sum : 1 - sum, Floor));
}

__global__ void primal(const unsigned *rows, const unsigned *columns, const float *p, float *y,
                       int n) {
  loss(rows, columns, p, y, n);
}

__global__ void generated(const unsigned *rows, const unsigned *columns, const float *p, float *dp,
                          float *y, float *dy, int n) {
  AUTODIFF(loss, ad_const, rows, ad_const, columns, ad_dup, p, dp, ad_dupnoneed, y, dy, ad_const,
           n);
}

__global__ void hand(const unsigned *rows, const unsigned *columns, const float *p, float *dp,
                     float *dy, int n) {
  const int row = thread_index();
  if (row >= n)
    return;
  const unsigned begin = rows[row], end = rows[row + 1];
  float sum = 0;
  for (unsigned k = begin; k < end; ++k)
    sum += p[columns[k]];
  const float likelihood = row % 3 ? sum : 1 - sum;
  const float dsum = likelihood < Floor ? 0 : (row % 3 ? -dy[row] : dy[row]) / likelihood;
  dy[row] = 0;
  for (unsigned k = begin; k < end; ++k)
    atomicAdd(&dp[columns[k]], dsum);
}

Workload make_workload() {
  const int n = RowCount;
  const SparseRows pattern = random_rows();
  const unsigned *rows = pattern.starts.data, *columns = pattern.columns.data;
  const Floats p = uniform(ColumnCount, 0.005f, 0.025f, 1), dp = zeros(ColumnCount);
  const Floats y = zeros(n), dy = zeros(n);
  Workload work{.inputs = {pattern.starts, pattern.columns, p}, .seed = dy, .results = {dp}};
  work.primal = [=] { primal<<<n / 256, 256>>>(rows, columns, p.data, y.data, n); };
  work.hand = [=] { hand<<<n / 256, 256>>>(rows, columns, p.data, dp.data, dy.data, n); };
  work.generated = [=] {
    generated<<<n / 256, 256>>>(rows, columns, p.data, dp.data, y.data, dy.data, n);
  };
  return work;
}
