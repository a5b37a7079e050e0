// A buffer of structs with int, double and float members makes a round trip. The ints are then used
// as indices, so the copy's derivative must not add into them.
//
// RUN: %check %s
#include "check.cuh"

struct Spring {
  int other;
  double stiffness;
  float rest;
  int kind;
  double position;
};

void pipeline(const double *x, double *y, int n) {
  std::vector<Spring> sent(n), received(n);
  for (int i = 0; i < n; ++i)
    sent[i] = {(7 * i + 3) % n, x[i] * x[i], 0.25f * (i % 4), i % 2, x[n + i]};
  Spring *device;
  cudaMalloc(&device, n * sizeof(Spring));
  cudaMemcpy(device, sent.data(), n * sizeof(Spring), cudaMemcpyHostToDevice);
  cudaMemcpy(received.data(), device, n * sizeof(Spring), cudaMemcpyDeviceToHost);
  cudaFree(device);
  for (int i = 0; i < n; ++i) {
    const Spring &spring = received[i];
    const double stretch = received[spring.other].position - spring.position - spring.rest;
    y[i] = spring.stiffness * (spring.kind ? stretch * stretch : stretch);
  }
}

int main() { return check_host<pipeline>(50, 100, 50); }
