// The forms that allocate nothing work in a kernel, and host code in the same file has them all.
//
// RUN: %check %s -Wall -Wextra -Werror
#include "expect.h"
#include <adpass/adpass.hpp>

using Pair = std::array<float, 2>;
constexpr int Threads = 4, Answers = 10;

__host__ __device__ static float bowl(const float *x) { return x[0] * x[0] * x[1]; }
__device__ static float cube(float x) { return x * x * x; }

struct Body {
  float mass, speed;
};

struct Energy {
  float scale;
  __device__ float operator()(const Body &b) const { return scale * b.mass * b.speed * b.speed; }
};

__global__ void differentiate(float *answers) {
  const float t = threadIdx.x;
  const Pair x{t, 2}, v{1, 10};
  const auto stretch = [t](Pair p) { return Pair{t * p[0], p[0] * p[1]}; };
  float *out = answers + threadIdx.x * Answers;
  out[0] = ad::grad(cube, t);
  out[1] = ad::value_and_grad(Energy{0.5f}, Body{3, t}).derivative.speed;
  out[2] = std::get<1>(ad::grad([](float a, float b) { return a * b; }, t, 2.0f));
  out[3] = ad::jvp(stretch, x, v).derivative[1];
  out[4] = ad::vjp(stretch, x, v).derivative[0];
  out[5] = ad::jacobian(stretch, x)[1][1];
  out[6] = ad::hessian(bowl, x)[0][1];
  out[7] = ad::hvp(bowl, x, v)[0];
  float g[2];
  ad::hvp(bowl, x.data(), 2, v.data(), g, out + 8);
}

int main() {
  float *answers;
  EXPECT(cudaMallocManaged(&answers, Threads * Answers * sizeof(float)), cudaSuccess);
  differentiate<<<1, Threads>>>(answers);
  EXPECT(cudaDeviceSynchronize(), cudaSuccess);
  for (int thread = 0; thread < Threads; ++thread) {
    const double t = thread;
    const double want[Answers] = {3 * t * t, 3 * t, t,          2 + 10 * t, t + 20,
                                  t,         2 * t, 4 + 20 * t, 4 + 20 * t, 2 * t};
    for (int i = 0; i < Answers; ++i)
      EXPECT(answers[thread * Answers + i], want[i]);
  }
  EXPECT(cudaFree(answers), cudaSuccess);
  EXPECT(ad::grad(bowl, std::vector<float>{3, 2})[0], 12);
  return failures;
}
