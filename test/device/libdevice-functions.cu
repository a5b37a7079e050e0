// Double-precision library functions, one per output. Several derivatives need a function that the
// program itself never calls (cos, cosh).
//
// RUN: %check %s
#include "check.cuh"

constexpr int Count = 24;

__device__ void body(const double *x, double *y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  const double a = x[i], b = x[n + i];
  double *out = y + i * Count;
  out[0] = sin(a * b);
  out[1] = tan(0.5 * a);
  out[2] = asin(0.5 * a);
  out[3] = acos(0.5 * b);
  out[4] = atan(a);
  out[5] = atan2(a, b);
  out[6] = sinh(a);
  out[7] = tanh(b);
  out[8] = asinh(a);
  out[9] = exp(a - b);
  out[10] = exp2(a);
  out[11] = expm1(b);
  out[12] = log(a + b);
  out[13] = log2(a);
  out[14] = log10(b);
  out[15] = log1p(a);
  out[16] = pow(a, b);
  out[17] = sqrt(a * b);
  out[18] = rsqrt(a + b);
  out[19] = cbrt(a);
  out[20] = hypot(a, b);
  out[21] = erf(a);
  out[22] = erfc(b);
  out[23] = fmin(a, b + 2) * fabs(b - 2);
}

int main() { return check_device<body>(2, 64, 100, 200, 100 * Count); }
