// The functions of cuda_fp16.h and cuda_bf16.h have the derivatives of what they stand for.
// RUN: %check %s -O1 -DCHECK_TOLERANCE=3e-3
// RUN: %check %s -O1 -DNUMBER=__nv_bfloat16 -DCHECK_TOLERANCE=2e-2
#include "half.cuh"

using T = NUMBER;
using P = Pair<T>;
using Other = std::conditional_t<std::is_same_v<T, __half>, __nv_bfloat16, __half>;

// Each case has a function of scalars, the same of pairs, and its meaning.
// clang-format off
#define CASES(X)                                                                                   \
  X(a * b - a / b, a * b - a / b, a * b - a / b)                                                   \
  X(__hfma(a, b, -a), __hfma2(a, b, -a), a * b - a)                                                \
  X(__hadd_rn(a, __hmul_rn(b, b)), __hadd2_rn(a, __hmul2_rn(b, b)), a + b * b)                     \
  X(__hmul_sat(a, b), __hmul2_sat(a, b), fmin(a * b, 1))                                           \
  X(__hfma_relu(a, a, -b), __hfma2_relu(a, a, -b), fmax(a * a - b, 0))                             \
  X(__habs(a - b), __habs2(a - b), fabs(a - b))                                                    \
  X(__hmax(a, b) * __hmin_nan(a, -b), __hmax2(a, b) * __hmin2_nan(a, -b), -fmax(a, b) * b)         \
  X(a < b ? a : T(0), __hlt2(a, b) * a, a < b ? a : 0)                                             \
  X(hfloor(a) * b, h2floor(a) * b, floor(a) * b)                                                   \
  X(hsin(a) + hcos(b), h2sin(a) + h2cos(b), sin(a) + cos(b))                                       \
  X(hexp(a) + hlog(b), h2exp(a) + h2log(b), exp(a) + log(b))                                       \
  X(hexp2(a) + hlog2(b), h2exp2(a) + h2log2(b), exp2(a) + log2(b))                                 \
  X(hexp10(a) + hlog10(b), h2exp10(a) + h2log10(b), pow(10, a) + log10(b))                         \
  X(hsqrt(a) + hrsqrt(b), h2sqrt(a) + h2rsqrt(b), sqrt(a) + 1 / sqrt(b))                           \
  X(hrcp(a) + htanh(b), h2rcp(a) + h2tanh(b), 1 / a + tanh(b))                                     \
  X(htanh_approx(a), h2tanh_approx(a), tanh(a))                                                    \
  X(T(float(a) * double(b)), P(__low2float(a * b), __high2float(a * b)), a * b)                    \
  X(T(Other(a)) * T(int(b) + 1), P(T(Other(a.x)) * T(int(b.x) + 1), a.y * T(int(b.y) + 1)),        \
    a * (int(b) + 1))
// clang-format on

#define SCALAR(scalar, pair, meaning) *y++ = scalar;
#define PAIR(scalar, pair, meaning) *y++ = pair;
#define MEANING(scalar, pair, meaning) [](double a, double b) -> double { return meaning; },

double (*const meanings[])(double, double) = {CASES(MEANING)};
constexpr int Cases = std::size(meanings);

__device__ void scalars(T a, T b, T *y) { CASES(SCALAR); }
__device__ void pairs(P a, P b, P *y) { CASES(PAIR); }

// The results of the first and the second point take turns among the pairs'.
__device__ void all(const T *x, T *y) {
  pairs(P(x[0], x[2]), P(x[1], x[3]), reinterpret_cast<P *>(y));
  scalars(x[0], x[1], y + 2 * Cases);
}

int main() {
  using check::differs, check::Mode;
  constexpr int Outputs = 3 * Cases;
  const double at[] = {0.375, 1.25, 1.625, 0.75}, h = 1e-6;
  struct Memory {
    alignas(4) T x[4], dx[4], y[Outputs + Outputs % 2], dy[Outputs];
  } *m;
  check::require(cudaMallocManaged(&m, sizeof(Memory)));
  auto run = [&](Mode mode, T *seed) {
    *m = {};
    std::copy_n(at, 4, m->x);
    *seed = 1;
    exact::kernel<T, all><<<1, 1>>>(mode, m->x, m->dx, m->y, m->dy);
    check::require(cudaDeviceSynchronize());
  };
  int failures = 0;
  for (int j = 0; j < Outputs; ++j)
    for (int i = 0; i < 4; ++i) {
      const int point = j < 2 * Cases ? j % 2 : 0;
      const auto meaning = meanings[j < 2 * Cases ? j / 2 : j - 2 * Cases];
      auto moved = [&](double by) {
        return meaning(at[2 * point] + by * (i == 2 * point),
                       at[2 * point + 1] + by * (i == 2 * point + 1));
      };
      const double want = (moved(h) - moved(-h)) / (2 * h);
      run(Mode::Primal, m->dx);
      const double value = m->y[j];
      run(Mode::Forward, m->dx + i);
      failures += differs("forward", j, m->dy[j], want) + differs("value", j, m->y[j], value);
      run(Mode::Reverse, m->dy + j);
      failures += differs("reverse", j, m->dx[i], want);
    }
  return failures != 0;
}
