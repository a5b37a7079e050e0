// A learnable activation for PyTorch: a ratio of two polynomials, whose ten coefficients every
// thread shares. rational.py loads this library, which the command in docs/pytorch.md builds.
//
// The requests are in the kernels, so each entry point is one launch that nothing waits for.
#include <algorithm>
#include <cstdint>

extern __device__ int ad_dup, ad_out;
template <class Result, class... Args> __device__ Result __autodiff(void *, Args...);
template <class Result, class... Args> __device__ Result __fwddiff(void *, Args...);

// (a0 + a1 x + ... + a5 x^5) / (1 + |b0 x + ... + b3 x^4|), which has no poles.
template <class Real> __device__ Real rational(Real x, const Real *a, const Real *b) {
  Real above = 0, below = 0;
  for (int k = 5; k >= 0; --k)
    above = above * x + a[k];
  for (int k = 3; k >= 0; --k)
    below = (below + b[k]) * x;
  return above / (1 + fabs(below));
}

__device__ int64_t first() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ int64_t stride() { return int64_t{gridDim.x} * blockDim.x; }

// No output overlaps another array. Knowing that, ADPass sums da and db over a block before it
// adds to them.
template <class Real> using In = const Real *__restrict__;
template <class Real> using Out = Real *__restrict__;

template <class Real>
__global__ void forward(int64_t n, In<Real> x, In<Real> a, In<Real> b, Out<Real> y) {
  for (int64_t i = first(); i < n; i += stride())
    y[i] = rational(x[i], a, b);
}

// Sets dx, and adds to da and db. The seed goes by value, so dy is only read.
template <class Real>
__global__ void backward(int64_t n, In<Real> x, In<Real> a, In<Real> b, In<Real> dy, Out<Real> dx,
                         Out<Real> da, Out<Real> db) {
  for (int64_t i = first(); i < n; i += stride())
    dx[i] =
        __autodiff<Real>((void *)rational<Real>, ad_out, x[i], ad_dup, a, da, ad_dup, b, db, dy[i]);
}

template <class Real>
__global__ void jvp(int64_t n, In<Real> x, In<Real> a, In<Real> b, In<Real> dx, In<Real> da,
                    In<Real> db, Out<Real> dy) {
  for (int64_t i = first(); i < n; i += stride())
    dy[i] =
        __fwddiff<Real>((void *)rational<Real>, ad_dup, x[i], dx[i], ad_dup, a, da, ad_dup, b, db);
}

// Returns null, or the reason that the launch failed.
template <class... Arrays>
static const char *launch(void (*kernel)(int64_t, Arrays...), cudaStream_t stream, int64_t n,
                          void **arrays) {
  constexpr int64_t BlockSize = 256, MostBlocks = 1024;
  if (n == 0) // CUDA refuses an empty grid.
    return nullptr;
  void *arguments[1 + sizeof...(Arrays)] = {&n};
  for (size_t k = 0; k < sizeof...(Arrays); ++k)
    arguments[1 + k] = static_cast<void *>(&arrays[k]);
  const dim3 grid(std::min((n + BlockSize - 1) / BlockSize, MostBlocks));
  const cudaError_t status = cudaLaunchKernel(kernel, grid, BlockSize, arguments, 0, stream);
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

// Defines rational_forward_float and so on. `arrays` has the kernel's pointers, in order.
// NOLINTBEGIN(bugprone-macro-parentheses): a template's name can't have them
#define EXPORT(kernel, Real)                                                                       \
  extern "C" const char *rational_##kernel##_##Real(cudaStream_t stream, int64_t n,                \
                                                    void **arrays) {                               \
    return launch(kernel<Real>, stream, n, arrays);                                                \
  }
// NOLINTEND(bugprone-macro-parentheses)

EXPORT(forward, float)
EXPORT(forward, double)
EXPORT(backward, float)
EXPORT(backward, double)
EXPORT(jvp, float)
EXPORT(jvp, double)
