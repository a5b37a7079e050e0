// C = A B with both factors active, on CBLAS or with -DCUBLAS on a GPU.
#include "timing.h"
#include <vector>

extern int ad_dup;
template <class... Args> void __autodiff(void *, Args...);

#ifdef CUBLAS
#include <cublas_v2.h>
#include <cuda_runtime.h>
constexpr int N = 4096;
static cublasHandle_t handle;

static void multiply(const double *a, const double *b, double *c) {
  const double one = 1, zero = 0;
  cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, &one, a, N, b, N, &zero, c, N);
  cudaDeviceSynchronize();
}

static double *place(const std::vector<double> &values) {
  double *memory = nullptr;
  if ((!handle && cublasCreate(&handle)) || cudaMalloc(&memory, sizeof(double) * N * N))
    exit(1);
  cudaMemcpy(memory, values.data(), sizeof(double) * N * N, cudaMemcpyHostToDevice);
  return memory;
}
#else
#include <cblas.h>
constexpr int N = 1024;

static void multiply(const double *a, const double *b, double *c) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, a, N, b, N, 0, c, N);
}

static double *place(const std::vector<double> &values) {
  return (new std::vector<double>(values))->data();
}
#endif

static double *m[6];

int main() {
  std::vector<double> values(size_t{N} * N);
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<double>(i * i % 101) / 101;
  for (double *&matrix : m)
    matrix = place(values);
  compare([] { multiply(m[0], m[1], m[2]); },
          [] {
            __autodiff((void *)multiply, ad_dup, m[0], m[3], ad_dup, m[1], m[4], ad_dup, m[2],
                       m[5]);
          },
          0);
}
