// The request in docs/half.md gives its closed form.
//
// RUN: %S/Inputs/snippet docs/half.md cuda > %t.cuh
// RUN: %emu -O1 -fpass-plugin=%plugin -DSNIPPET='"%t.cuh"' %s -o %t && %t
#include <cuda_fp16.h>

template <class Result, class... Args> __host__ __device__ Result __autodiff(void *, Args...);

#ifdef SNIPPET
#include SNIPPET

int main() { return float(slope(1.5)) != 3; }
#endif
