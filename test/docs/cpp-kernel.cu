// The kernel in docs/cpp.md gives its closed form.
//
// RUN: %S/Inputs/snippet docs/cpp.md cuda > %t.cuh
// RUN: %emu -O2 -fpass-plugin=%plugin -DSNIPPET='"%t.cuh"' %s -o %t && %t
#include "expect.h"
#include <adpass/adpass.hpp>

#ifdef SNIPPET
#include SNIPPET

int main() {
  float *numbers;
  EXPECT(cudaMallocManaged(&numbers, 2 * sizeof(float)), cudaSuccess);
  numbers[0] = 2;
  stiffness<<<1, 1>>>(numbers, numbers + 1);
  EXPECT(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT(numbers[1], 6.0 / 16);
  return failures;
}
#endif
