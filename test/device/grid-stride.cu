// A grid-stride loop with a ragged last pass, a running value per thread and restrict pointers.
//
// RUN: %check %s
#include "check.cuh"

__device__ void smooth(const double *__restrict__ in, double *__restrict__ out, double keep,
                       size_t count) {
  double running = 0;
  const size_t stride = static_cast<size_t>(gridDim.x) * blockDim.x;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) {
    running = keep * running + in[i] * in[count - 1 - i];
    out[i] = running;
  }
}

__device__ void body(const double *x, double *y, int n) { smooth(x + 1, y, 0.5 * x[0], n); }

int main() { return check_device<body>(3, 96, 5003, 5004, 5003); }
