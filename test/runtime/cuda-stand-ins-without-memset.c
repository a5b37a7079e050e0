// Derivatives call only those CUDA functions that a program with its own stand-ins defines. This
// one has no cudaMemset, although a constant that is uploaded must clear its shadow.
//
// RUN: %check %s
// RUN: %check %s -DASYNC
#include "check.h"
#include <stdlib.h>

enum { TO_DEVICE = 1, TO_HOST, WITHIN_DEVICE };

int cudaMalloc(void **address, size_t bytes) {
  *address = memset(malloc(bytes), 0xff, bytes); // NaNs, unless a new shadow is cleared
  return 0;
}

int cudaFree(void *address) {
  free(address);
  return 0;
}

int cudaMemcpy(void *to, const void *from, size_t bytes, int direction) {
  memcpy(to, from, bytes);
  return 0;
}

#ifdef ASYNC
int cudaMemcpyAsync(void *to, const void *from, size_t bytes, int direction, void *stream) {
  memcpy(to, from, bytes);
  return 0;
}

int cudaStreamSynchronize(void *stream) { return 0; }
#endif

static double f(const double *x, int n) {
  static const double boundary = 7;
  const size_t bytes = n * sizeof(double);
  void *first, *second;
  cudaMalloc(&first, bytes);
  cudaMalloc(&second, bytes);
  cudaMemcpy(first, x, bytes, TO_DEVICE);
#ifdef ASYNC
  cudaMemcpyAsync(first, &boundary, sizeof boundary, TO_DEVICE, NULL);
  cudaMemcpyAsync(second, first, bytes, WITHIN_DEVICE, NULL);
  cudaStreamSynchronize(NULL);
#else
  cudaMemcpy(first, &boundary, sizeof boundary, TO_DEVICE);
  cudaMemcpy(second, first, bytes, WITHIN_DEVICE);
#endif
  double back[4], sum = 0;
  cudaMemcpy(back, second, bytes, TO_HOST);
  for (int i = 0; i < n; ++i)
    sum += back[i] * back[i];
  cudaFree(first);
  cudaFree(second);
  return sum;
}

int main(void) {
  const double x[] = {1, 2, 3, 4};
  return CHECK(f, x);
}
