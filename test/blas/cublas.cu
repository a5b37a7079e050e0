// Scalars lie on the host, or with -DON_DEVICE on the device. The handle has another stream by the
// time that the reverse sweep begins.
// REQUIRES: gpu
// RUN: %check %s -O0 -DSINGLE -lcublas
// RUN: %check %s -O2 -lcublas
// RUN: %check %s -O1 -DON_DEVICE -lcublas
#define DIRECTIONS 4
#include "Inputs/cases.h"
#include <cublas_v2.h>

#define BLAS(name, ...) PRECISION(cublasS##name, cublasD##name)(handle, __VA_ARGS__)

static cublasHandle_t handle;

static void run(Real *a, Real *b, Real *c, const Real *alpha, Real *result) {
  const auto [routine, m, n, k, incx, incy, by_rows, turn_a, turn_b, upper, unit, right] = now;
  const Real *beta = alpha + 1;
  const auto ta = turn_a ? CUBLAS_OP_T : CUBLAS_OP_N, tb = turn_b ? CUBLAS_OP_C : CUBLAS_OP_N;
  const auto half = upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
  if (routine == Dot)
    BLAS(dot, n, a, incx, b, incy, result);
  else if (routine == Nrm2)
    BLAS(nrm2, n, a, incx, result);
  else if (routine == Axpy)
    BLAS(axpy, n, alpha, a, incx, b, incy);
  else if (routine == Scal)
    BLAS(scal, n, alpha, a, incx);
  else if (routine == Copy)
    BLAS(copy, n, a, incx, b, incy);
  else if (routine == Gemv)
    BLAS(gemv, ta, m, n, alpha, a, Lead, b, incx, beta, c, incy);
  else if (routine == Ger)
    BLAS(ger, m, n, alpha, a, incx, b, incy, c, Lead);
  else if (routine == Gemm)
    BLAS(gemm, ta, tb, m, n, k, alpha, a, Lead, b, Lead, beta, c, Lead);
  else if (routine == Syrk)
    BLAS(syrk, half, ta, n, k, alpha, a, Lead, beta, c, Lead);
  else
    BLAS(trsm, right ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT, half, ta,
         unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, m, n, alpha, a, Lead, b, Lead);
}

static Real call(Real *a, Real *, Real *) {
  Real *w, result = 0;
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMalloc(&w, (Inputs + 1) * sizeof(Real));
  cublasSetVector(Inputs, sizeof(Real), a, 1, w, 1);
  cudaMemset(w + Inputs, 0, sizeof(Real));
  cudaDeviceSynchronize();
  cublasSetStream(handle, stream);
#ifdef ON_DEVICE
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
  run(w, w + Each, w + 2 * Each, w + 3 * Each, w + Inputs);
  cudaStreamSynchronize(stream);
  cudaMemcpy(&result, w + Inputs, sizeof result, cudaMemcpyDeviceToHost);
#else
  run(w, w + Each, w + 2 * Each, a + 3 * Each, &result);
  cudaStreamSynchronize(stream);
#endif
  cublasSetStream(handle, nullptr);
  cublasGetMatrix(Lead, 3 * Lead, sizeof(Real), w, Lead, a, Lead);
  cudaFree(w);
  cudaStreamDestroy(stream);
  return result;
}

int main() { return cublasCreate(&handle) || check_routines(Dot, Trsm, false, false); }
