// Forward mode repeats a driver call, or one that takes a struct, through the entry point that the
// program called. The program has stand-ins, which count the calls.
//
// RUN: %check %s
#include "expect.h"
#include <stdlib.h>
#include <string.h>

void __autodiff(void *, ...);
double __fwddiff(void *, ...);

typedef unsigned long long Address;
struct Pitched {
  char *data;
  size_t pitch, width, height;
};
struct Extent {
  size_t bytes, rows, slices;
};

enum { ALLOCATE, ALLOCATE_3D, FREE, UP, DOWN, WITHIN, FILL, FILL_3D, ENTRIES };
static int calls[ENTRIES];

int cuMemAlloc_v2(Address *address, size_t bytes) {
  ++calls[ALLOCATE];
  *address = (Address)memset(malloc(bytes), 0xff, bytes); // NaNs, unless a new shadow is cleared
  return 0;
}

int cudaMalloc3D(struct Pitched *made, struct Extent size) {
  ++calls[ALLOCATE_3D];
  *made = (struct Pitched){malloc(size.bytes * size.rows * size.slices), size.bytes, 0, size.rows};
  return 0;
}

int cuMemFree_v2(Address address) {
  ++calls[FREE];
  free((void *)address);
  return 0;
}

static int copy(int entry, void *to, const void *from, size_t bytes) {
  ++calls[entry];
  memcpy(to, from, bytes);
  return 0;
}

int cuMemcpyHtoD_v2(Address to, const void *from, size_t n) {
  return copy(UP, (void *)to, from, n);
}
int cuMemcpyDtoH_v2(void *to, Address from, size_t n) { return copy(DOWN, to, (void *)from, n); }
int cuMemcpyDtoD_v2_ptds(Address to, Address from, size_t n) {
  return copy(WITHIN, (void *)to, (void *)from, n);
}

int cuMemsetD32_v2(Address to, unsigned value, size_t count) {
  ++calls[FILL];
  for (size_t i = 0; i < count; ++i)
    memcpy((char *)to + i * sizeof value, &value, sizeof value);
  return 0;
}

int cudaMemset3D(struct Pitched to, int value, struct Extent size) {
  ++calls[FILL_3D];
  memset(to.data, value, size.bytes * size.rows * size.slices);
  return 0;
}

int cuMemsetD8_v2(Address to, unsigned char value, size_t bytes) {
  memset((void *)to, value, bytes);
  return 0;
}

// Gives x[2] * x[3], since the first two elements are wiped on their way.
static double round_trip(const double *x) {
  double back[4];
  Address first;
  struct Pitched second;
  cuMemAlloc_v2(&first, sizeof back);
  cudaMalloc3D(&second, (struct Extent){sizeof *x, 2, 2});
  cuMemcpyHtoD_v2(first, x, sizeof back);
  cuMemsetD32_v2(first + sizeof *x, 0, 2);
  cuMemcpyDtoD_v2_ptds((Address)second.data, first, sizeof back);
  cudaMemset3D(second, 0, (struct Extent){sizeof *x, 1, 1});
  cuMemcpyDtoH_v2(back, (Address)second.data, sizeof back);
  cuMemFree_v2(first);
  cuMemFree_v2((Address)second.data);
  return back[0] + back[1] + back[2] * back[3];
}

int main(void) {
  const double x[4] = {7, 2, 3, 5}, direction[4] = {1000, 100, 10, 1};
  EXPECT(__fwddiff((void *)round_trip, ad_dup, x, direction), 53);
  for (int entry = 0; entry < ENTRIES; ++entry)
    EXPECT(calls[entry], entry == FREE ? 4 : 2);

  const double want[4] = {0, 0, 5, 3};
  double gradient[4] = {0};
  __autodiff((void *)round_trip, ad_dup, x, gradient);
  for (int i = 0; i < 4; ++i)
    EXPECT(gradient[i], want[i]);
  EXPECT(calls[FREE], calls[ALLOCATE] + calls[ALLOCATE_3D]);
  return failures;
}
