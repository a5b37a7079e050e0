// A functor with pointer, float and int members, called through a reference. Its float member
// comes from x[0] in every thread, so that gradient is a sum over the grid.
//
// RUN: %check %s
#define CHECK_STEP 1e-2
#define CHECK_TOLERANCE 2e-3
#include "check.cuh"

struct Attenuate {
  const double *signal;
  float rate;
  int channels;
  double *result;

  __device__ void operator()(int sample) const {
    for (int c = 0; c < channels; ++c) {
      const float level = signal[sample * channels + c];
      result[sample * channels + c] = level / (1.0f + rate * (c + 1) * level);
    }
  }
};

template <class Work> __device__ __noinline__ void for_each(int count, const Work &work) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    work(i);
}

__device__ void body(const double *x, double *y, int n) {
  for_each(n / 3, Attenuate{x + 1, static_cast<float>(x[0]), 3, y});
}

int main() { return check_device<body>(2, 128, 600, 601, 600); }
