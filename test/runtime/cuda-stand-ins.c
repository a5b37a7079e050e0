// A program may define the CUDA runtime's functions for itself. They are known by their names, so
// forward mode repeats each call once on the shadows, and reverse mode makes do with these four.
//
// RUN: %check %s
#include "expect.h"
#include <stdlib.h>
#include <string.h>

void __autodiff(void *, ...);
double __fwddiff(void *, ...);

enum { TO_DEVICE = 1, TO_HOST, WITHIN_DEVICE, COUNT = 3 };
static int allocations, frees, fills, copies[4];

int cudaMalloc(void **address, size_t bytes) {
  ++allocations;
  *address = memset(malloc(bytes), 0xff, bytes); // NaNs, unless a new shadow is cleared
  return 0;
}

int cudaFree(void *address) {
  ++frees;
  free(address);
  return 0;
}

int cudaMemcpy(void *to, const void *from, size_t bytes, int direction) {
  ++copies[direction];
  memcpy(to, from, bytes);
  return 0;
}

int cudaMemset(void *to, int value, size_t bytes) {
  ++fills;
  memset(to, value, bytes);
  return 0;
}

// Gives x[1] * x[2], since the first element is wiped on its way.
static double round_trip(const double *x) {
  double *first, *second, back[COUNT];
  cudaMalloc((void **)&first, sizeof back);
  cudaMalloc((void **)&second, sizeof back);
  cudaMemcpy(first, x, sizeof back, TO_DEVICE);
  cudaMemcpy(second, first, sizeof back, WITHIN_DEVICE);
  cudaMemset(second, 0, sizeof(double));
  cudaMemcpy(back, second, sizeof back, TO_HOST);
  cudaFree(first);
  cudaFree(second);
  return back[0] + back[1] * back[2];
}

int main(void) {
  const double x[COUNT] = {2, 3, 5}, direction[COUNT] = {100, 10, 1};
  EXPECT(__fwddiff((void *)round_trip, ad_dup, x, direction), 53);
  for (int way = TO_DEVICE; way <= WITHIN_DEVICE; ++way)
    EXPECT(copies[way], 2);
  EXPECT(allocations, 4);
  EXPECT(frees, 4);
  EXPECT(fills, 2 + 2); // The program's fill and its repeat, and one for each new shadow.

  double gradient[COUNT] = {0};
  __autodiff((void *)round_trip, ad_dup, x, gradient);
  EXPECT(gradient[0], 0);
  EXPECT(gradient[1], 5);
  EXPECT(gradient[2], 3);
  EXPECT(frees, allocations);
  return failures;
}
