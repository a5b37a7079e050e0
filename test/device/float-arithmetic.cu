// Single-precision arithmetic, with the fast and explicitly rounded intrinsics.
//
// RUN: %check %s
#define CHECK_STEP 1e-2
#define CHECK_TOLERANCE 2e-3
#include "check.cuh"

__device__ void body(const double *x, double *y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  const float a = x[i], b = x[n + i], gain = x[2 * n];
  y[4 * i] = fmaf(a, b, gain) * rsqrtf(1.0f + a * a) + sqrtf(a + b);
  y[4 * i + 1] = __fdividef(a, 1.0f + __expf(-gain * b)) + logf(1.0f + a * b);
  y[4 * i + 2] = __fmul_rn(a, gain) + __frcp_rn(1.0f + b) + __saturatef(0.25f * a * b);
  y[4 * i + 3] = sinf(a) * tanhf(b) + fmaxf(a, b - 2.0f) + fabsf(gain - 2.0f);
}

int main() { return check_device<body>(2, 64, 100, 201, 400); }
