// libdevice agrees with the host's libm, and rounding modes, 16-bit floats and inline PTX work.
// REQUIRES: cuda
// RUN: %emu -O2 %s -o %t && %t
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

constexpr int Functions = 16;

template <class Real> __host__ __device__ void evaluate(Real x, double *y) {
  using namespace std;
  // A huge argument takes cos through its long reduction, which is inline PTX with carries.
  const Real huge = x * Real(0x1p40), period = 0.3;
  const Real values[Functions] = {
      sin(x), cos(huge), tan(x),  exp(x),   log(x),  pow(x, x),       cbrt(x),  atan2(x, period),
      erf(x), lgamma(x), tanh(x), round(x), sqrt(x), fmod(x, period), asinh(x), hypot(x, x)};
  for (int i = 0; i < Functions; ++i)
    y[i] = values[i];
}

template <class Real> __global__ void maths(Real x, double *y) { evaluate(x, y); }

template <class Real> static void compare(Real x, double tolerance, double *got) {
  double want[Functions];
  evaluate(x, want);
  maths<<<1, 1>>>(x, got);
  assert(cudaDeviceSynchronize() == cudaSuccess);
  for (int i = 0; i < Functions; ++i)
    if (!(std::fabs(got[i] - want[i]) <= tolerance * (1 + std::fabs(want[i])))) {
      std::printf("function %d at %g: got %.17g, want %.17g\n", i, x, got[i], want[i]);
      std::exit(1);
    }
}

__global__ void bits(float one, unsigned word, double *memory) {
  assert(__fadd_ru(one, 1e-20F) > 1 && __fadd_rd(one, 1e-20F) == 1 && __fsub_rz(one, 1e-20F) < 1);
  assert(__float2int_rn(2.5F * one) == 2 && __float2int_ru(2.5F * one) == 3);
  assert(__double2float_ru(one + 1e-12) > 1 && __saturatef(3 * one) == 1);
  assert(__byte_perm(word, 0, 0x0123) == 0x78563412 && __umulhi(word, 256) == 0x12);
  assert(__funnelshift_l(word, word, 8) == 0x34567812 && __sad(word, word + 3, 1) == 4);
  assert(__fns(word, 0, 2) == 4 && __fns(word, 31, -1) == 28 && __fns(word, 0, 0) == ~0U);

  const __half third = __float2half(one / 3);
  assert(__half2float(third) == 0.333251953125F && __hlt(third, __hadd(third, third)));
  const __half2 pair = __floats2half2_rn(one, 2 * one);
  assert(__high2float(__hfma2(pair, pair, pair)) == 6);
  assert(__high2float(__hgt2(pair, __float2half2_rn(one))) == 1);
  const __nv_bfloat16 coarse = __float2bfloat16(one / 3);
  assert(__bfloat162float(__hadd(coarse, coarse)) == 0.66796875F);

  double loaded;
  asm volatile("st.global.cg.f64 [%0+8], 0d4000000000000000;" ::"l"(memory) : "memory");
  asm volatile("ld.global.nc.f64 %0, [%1];" : "=d"(loaded) : "l"(memory + 1));
  assert(loaded == 2 && __ldg(memory + 1) == 2);
  unsigned below;
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(below));
  assert(below == (1U << threadIdx.x) - 1);
}

int main() {
  double *memory;
  cudaMallocManaged(&memory, Functions * sizeof(double));
  for (double x : {0.3, 2.5, 17.25}) {
    compare<double>(x, 1e-14, memory);
    compare<float>(x, 1e-5, memory);
  }
  bits<<<1, 4>>>(1, 0x12345678, memory);
  return cudaDeviceSynchronize() != cudaSuccess;
}
