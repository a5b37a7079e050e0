// The sparse Hessian of a chain of stiffening springs, with all its products in one launch. The
// host detects and colours the pattern; each thread takes one spring's share of one colour's
// product.
//
//   clang++ -O2 -fpass-plugin=libADPass.so -Iruntime/include --cuda-gpu-arch=sm_90 \
//       sparse-hessian.cu -lcudart
#include <adpass/adpass.hpp>
#include <cmath>
#include <cstdio>
#include <cstdlib>

constexpr int Masses = 2000, BlockSize = 128;

__host__ __device__ static double spring(const double *ends) {
  const double squared = (ends[1] - ends[0]) * (ends[1] - ends[0]);
  return squared / 2 + squared * squared / 4;
}

static double energy(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i + 1 < n; ++i)
    sum += spring(x + i);
  return sum;
}

__global__ void multiply(const double *x, const double *seeds, double *products) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, at = blockIdx.y * Masses + i;
  if (i + 1 >= Masses)
    return;
  const auto share =
      ad::hvp(spring, std::array{x[i], x[i + 1]}, std::array{seeds[at], seeds[at + 1]});
  atomicAdd(products + at, share[0]);
  atomicAdd(products + at + 1, share[1]);
}

static void require(cudaError_t status) {
  if (status == cudaSuccess)
    return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

static double *shared_zeros(size_t count) {
  double *memory;
  require(cudaMallocManaged(&memory, count * sizeof(double)));
  std::fill_n(memory, count, 0.0);
  return memory;
}

static bool run() {
  double *x = shared_zeros(Masses);
  for (int i = 0; i < Masses; ++i)
    x[i] = i + 0.3 * std::sin(i);

  const ad::hessian_plan plan(ad::hessian_sparsity(energy, x, Masses));
  const int colours = plan.hvps();
  double *seeds = shared_zeros(colours * Masses), *products = shared_zeros(colours * Masses);
  for (int colour = 0; colour < colours; ++colour)
    plan.hvp_seed(colour, seeds + colour * Masses);

  const dim3 blocks((Masses + BlockSize - 1) / BlockSize, colours);
  multiply<<<blocks, BlockSize>>>(x, seeds, products);
  require(cudaGetLastError());
  require(cudaDeviceSynchronize());
  const ad::sparse_matrix<double> hessian = plan.recover(products);

  const auto stiffness = [&](int i) {
    return i < 0 || i + 1 == Masses ? 0 : 1 + 3 * (x[i + 1] - x[i]) * (x[i + 1] - x[i]);
  };
  int wrong = 0;
  for (int i = 0; i < Masses; ++i)
    wrong += !(std::fabs(hessian(i, i) - stiffness(i - 1) - stiffness(i)) < 1e-12 &&
               std::fabs(hessian(i, i + 1) + stiffness(i)) < 1e-12);
  std::printf("%d non-zeros from %d products in one launch, %d rows wrong\n", hessian.nonzeros(),
              colours, wrong);

  for (double *memory : {x, seeds, products})
    require(cudaFree(memory));
  return wrong == 0;
}

int main() try { return run() ? 0 : 1; } catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
