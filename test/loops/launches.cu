// A host loop of launches is replayed from checkpoints of device memory. A kernel that prints is
// launched only once.
//
// RUN: env ADPASS_EMU_LEAKS=1 %check %s -O2 -mllvm -adpass-memory-budget=0 | FileCheck %s
//
// CHECK-COUNT-3: halfway
// CHECK-NEXT:    done
#include "launch.cuh"
#include <utility>

AD_DIFFERENTIABLE __global__ void step(const double *now, double *next, const double *rate,
                                       double dt, int n) {
  if (const int i = thread_index(); i < n)
    next[i] = now[i] + dt * rate[i] * (now[(i + n - 1) % n] * now[(i + 1) % n] - now[i]);
}

AD_DIFFERENTIABLE __global__ void damp(double *u) { u[threadIdx.x] = sin(u[threadIdx.x]); }

AD_DIFFERENTIABLE __global__ void announce(double *u) {
  printf("halfway\n");
  u[0] *= u[0];
}

void ping_pong(const double *x, double *y, int n) {
  const OnDevice first(x, n), second(n), rate(x + n, n);
  double *now = first, *next = second;
  for (int k = 0; k < 3 * n; ++k) {
    step<<<1, 32>>>(now, next, rate, 0.1, n);
    std::swap(now, next);
  }
  // The loop's input is overwritten.
  step<<<1, 32>>>(now, rate, now, 0.1, n);
  rate.download(y);
}

// The host takes part in each trip.
void controlled(const double *x, double *y, int n) {
  const OnDevice u(x, n), next(n), rate(x + n, n);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  double probe = 0;
  for (int k = 0; k < 2 * n; ++k) {
    step<<<1, 32, 0, stream>>>(u, next, rate, 0.1 + 0.05 * probe, n);
    cudaMemcpyAsync(u, next, u.bytes, cudaMemcpyDeviceToDevice, stream);
    cudaStreamSynchronize(stream);
    damp<<<1, n>>>(u);
    if (k == n)
      cudaMemset(rate, 0, sizeof(double));
    cudaMemcpy(&probe, u + k % n, sizeof probe, cudaMemcpyDeviceToHost);
  }
  cudaStreamDestroy(stream);
  u.download(y);
}

double talkative(double x, int steps) {
  const OnDevice u(&x, 1);
  for (int k = 0; k < steps; ++k)
    if (k == steps / 2)
      announce<<<1, 1>>>(u);
    else
      damp<<<1, 1>>>(u);
  double y;
  u.download(&y);
  return y;
}

int main() {
  const int failed = CHECK_PIPELINE(ping_pong, 5, 10, 5) | CHECK_PIPELINE(controlled, 5, 10, 5);
  const double slope = (talkative(0.7001, 20) - talkative(0.6999, 20)) / 2e-4;
  const double error = __autodiff<double>((void *)talkative, 0.7, 20) - slope;
  std::puts("done");
  return failed || !(std::abs(error) < 1e-7);
}
