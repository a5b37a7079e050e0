// A derivative that can't have the memory it needs stops with a message: a tape on the device, and
// the shadow of a cudaMalloc on the host. Both share one program, since CUDA is slow to compile.
//
// RUN: %each_level %emu %level -fpass-plugin=%plugin %s -o %t && %t 1000 && %t && \
// RUN:   not %t 2000000 2>&1 | FileCheck %s --check-prefix=TAPE && \
// RUN:   env ADPASS_EMU_FAIL_ALLOCATION=2 not --crash %t 2>&1 | FileCheck %s --check-prefix=SHADOW
//
// TAPE: out of device heap for the tape; raise cudaLimitMallocHeapSize
// SHADOW: ADPass: cudaMalloc failed in a derivative with error 2
#include <stdlib.h>

template <class... Args> __host__ __device__ double __autodiff(void *, Args...);

// The loop overwrites global memory, so it can't be replayed from checkpoints.
__device__ void decay(double *state, int steps) {
  for (int i = 0; i < steps; ++i)
    state[i & 1] -= 1e-9 * state[0] * state[1];
}

__global__ void decay_gradient(double *state, double *gradient, int steps) {
  __autodiff((void *)decay, state, gradient, steps);
}

static bool run_on_device(int steps) {
  double *memory;
  cudaMalloc(&memory, 4 * sizeof(double));
  cudaMemset(memory, 0, 4 * sizeof(double));
  decay_gradient<<<1, 1>>>(memory, memory + 2, steps);
  return cudaDeviceSynchronize() == cudaSuccess;
}

static double staged_square(double x) {
  double *device, back;
  cudaMalloc(&device, sizeof x);
  cudaMemcpy(device, &x, sizeof x, cudaMemcpyHostToDevice);
  cudaMemcpy(&back, device, sizeof x, cudaMemcpyDeviceToHost);
  cudaFree(device);
  return back * back;
}

int main(int argc, char **argv) {
  if (argc > 1)
    return !run_on_device(strtol(argv[1], nullptr, 10));
  return __autodiff((void *)staged_square, 3.0) != 6;
}
