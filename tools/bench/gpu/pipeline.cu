// A credit loss that is differentiated from the host: one request covers two launches, their
// memory and the copy of the loss. Counts the gradient's bit patterns, and times the whole request.
#include "measure.cuh"
#include "sparse-rows.cuh"

#include <chrono>

#define AD_DIFFERENTIABLE __attribute__((annotate("ad_differentiable")))
extern int ad_const, ad_dup, ad_primal_return;
template <class Result, class... Args> Result __autodiff(void *, Args...);

#ifdef DOUBLE
using Real = double;
#else
using Real = float;
#endif

constexpr int Threads = 256;
constexpr Real Margin = 1e-4;

AD_DIFFERENTIABLE __global__ void row_losses(const unsigned *starts, const unsigned *columns,
                                             const Real *probability, Real *losses) {
  const int row = thread_index();
  Real credit = 0;
  for (unsigned k = starts[row], end = starts[row + 1]; k < end; ++k)
    credit += probability[columns[k]];
  credit = fmin(fmax(credit, Margin), 1 - Margin);
  losses[row] = -log(row % 3 ? credit : 1 - credit);
}

AD_DIFFERENTIABLE __global__ void sum_up(const Real *values, Real *total) {
  Real sum = values[thread_index()];
  for (int step = 16; step; step /= 2)
    sum += __shfl_down_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0)
    atomicAdd(total, sum);
}

static Real loss(const unsigned *starts, const unsigned *columns, const Real *probability) {
  Real *losses, *total, result;
  require(cudaMalloc(&losses, RowCount * sizeof(Real)));
  require(cudaMalloc(&total, sizeof(Real)));
  require(cudaMemset(total, 0, sizeof(Real)));
  row_losses<<<RowCount / Threads, Threads>>>(starts, columns, probability, losses);
  sum_up<<<RowCount / Threads, Threads>>>(losses, total);
  require(cudaMemcpy(&result, total, sizeof(Real), cudaMemcpyDeviceToHost));
  require(cudaFree(losses));
  require(cudaFree(total));
  return result;
}

int main() {
  const SparseRows rows = random_rows();
  const auto probability = uniform<Real>(ColumnCount, 0.005f, 0.025f, 1);
  const auto gradient = zeros<Real>(ColumnCount);
  repeat<Real>({gradient}, [&] {
    gradient.clear();
    require(cudaDeviceSynchronize());
    const auto start = std::chrono::steady_clock::now();
    const Real value =
        __autodiff<Real>((void *)loss, ad_primal_return, ad_const, rows.starts.data, ad_const,
                         rows.columns.data, ad_dup, probability.data, gradient.data);
    require(cudaDeviceSynchronize());
    const auto stop = std::chrono::steady_clock::now();
    if (!(value > 0))
      fail("the loss is not positive");
    return std::chrono::duration<double, std::milli>(stop - start).count();
  });
}
