// Long loops of many shapes keep their history off the device heap, as long as their state is the
// thread's own.
//
// RUN: %check %s
// RUN: %ptx -O2 %s | FileCheck %s --implicit-check-not=malloc
//
// CHECK: .entry
#include "check.cuh"

__device__ void integer_intrinsics(const double *x, double *y, int n) {
  double u = x[threadIdx.x];
  for (int k = 0; k < n; ++k) {
    const int weight =
        min(k, 5) + abs(k - 5) + __popc(k) + __umulhi(k, 77777777u) + __float2int_rn(0.1f * k);
    u += 1e-5 * sin(u) * weight;
  }
  y[threadIdx.x] = u;
}

__device__ void atomic_result(const double *x, double *y, int n) {
  double u = x[threadIdx.x];
  for (int k = 0; k < n; ++k)
    u += 1e-3 * sin(u * x[k % 8]);
  atomicAdd(y, u);
}

__device__ void swing(const double *x, double *state, int n) {
  for (int k = 0; k < n; ++k) {
    const double angle = state[0], speed = state[1];
    state[0] += 1e-3 * x[0] * speed;
    state[1] -= 1e-3 * sin(angle);
  }
}

// The state reaches the request as an argument, but it is a local of the kernel.
__global__ void swing_slopes(const double *x, double *reverse, double *forward, int n) {
  double state[2] = {1, 0}, seed[2] = {1, 0};
  __autodiff<void>((void *)swing, x, reverse, state, seed, n);
  double again[2] = {1, 0}, tangent[2] = {0, 0}, direction = 1;
  __fwddiff<void>((void *)swing, x, &direction, again, tangent, n);
  *forward = tangent[0];
}

int check_swing() {
  double cells[3] = {1, 0, 0}, *device;
  check::require(cudaMalloc(&device, sizeof cells));
  check::require(cudaMemcpy(device, cells, sizeof cells, cudaMemcpyHostToDevice));
  swing_slopes<<<1, 1>>>(device, device + 1, device + 2, 700);
  check::require(cudaMemcpy(cells, device, sizeof cells, cudaMemcpyDeviceToHost));
  check::require(cudaFree(device));
  return check::differs("swing is not zero", 0, cells[1] != 0, 1) ||
         check::differs("swing", 0, cells[1], cells[2]);
}

__device__ void ragged_nest(const double *x, double *y, int n) {
  double u = x[threadIdx.x];
  for (int k = 0; k < n; ++k)
    for (int j = 0; j <= k % 3; ++j)
      u += 1e-3 * sin(u * x[j]);
  y[threadIdx.x] = u;
}

__device__ void several_exits(const double *x, double *y, int n) {
  double u = x[threadIdx.x];
  for (int k = 0;; ++k) {
    u += 1e-3 * sin(u * x[0]);
    if (k > n - (int)threadIdx.x)
      break;
    if (u > 1e9)
      return;
    if (k % 2)
      continue;
    u *= 1 - 1e-4 * u;
  }
  y[threadIdx.x] = u;
}

__device__ void indexed_state(const double *x, double *y, int n) {
  double u[4];
  for (int j = 0; j < 4; ++j)
    u[j] = x[threadIdx.x + j];
  for (int k = 0; k < n; ++k)
    u[k % 4] += 1e-3 * sin(u[(k + 1) % 4] * x[0]);
  y[threadIdx.x] = u[0] * u[3];
}

template <check::Map... bodies> int check_each() {
  return (check_device<bodies>(1, 2, 700, 8, 2) || ...);
}

int main() {
  return check_swing() ||
         check_each<integer_intrinsics, atomic_result, ragged_nest, several_exits, indexed_state>();
}
