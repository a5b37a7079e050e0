// RUN: %check %s -O1 -mavx2
// x86's roundings, conversions to integers and tests accept active operands, and stop derivatives.
#include "Inputs/intrinsics.h"
#include <utility>

template <int... predicate>
static int compareAll(__m128d a, __m128d b, std::integer_sequence<int, predicate...>) {
  return (((_mm_movemask_pd(_mm_cmp_sd(a, b, predicate)) & 1) << predicate) | ...);
}

[[gnu::noinline]] static void run() {
  CHECK(__m128, _mm_floor_ps(a) + _mm_ceil_ss(b, c));
  CHECK(__m128d, _mm_ceil_pd(a) + _mm_round_sd(b, c, _MM_FROUND_TO_ZERO));
  CHECK(__m256, _mm256_round_ps(a, _MM_FROUND_TO_NEAREST_INT));
  CHECK(__m256d, _mm256_round_pd(a, _MM_FROUND_CUR_DIRECTION));
  CHECK(__m128, a * _mm_cvtepi32_ps(_mm_cvtps_epi32(b)) + _mm_cvtepi32_ps(_mm_cvttps_epi32(c)));
  CHECK(__m128d, a * _mm_cvtepi32_pd(_mm_cvtpd_epi32(b)) + _mm_cvtepi32_pd(_mm_cvttpd_epi32(c)));
  CHECK(__m256, a * _mm256_cvtepi32_ps(_mm256_cvttps_epi32(b)));
  CHECK(__m256d, a * _mm256_cvtepi32_pd(_mm256_cvtpd_epi32(b)));
  CHECK(__m128, a[0] * _mm_cvtss_si32(b) + _mm_cvttss_si64(c));
  CHECK(__m128d, a[0] * _mm_cvttsd_si32(b) + _mm_cvtsd_si64(c));
  CHECK(__m128, a[0] * _mm_movemask_ps(b) + _mm_comilt_ss(a, b) + 2 * _mm_ucomineq_ss(b, c));
  CHECK(__m128d, a[0] * _mm_comige_sd(a, b) + _mm_ucomieq_sd(b, c) + 2 * _mm_testc_pd(a, c));
  CHECK(__m256, a[0] * _mm256_movemask_ps(b) + _mm256_testz_ps(b, c));
  CHECK(__m256d, a[0] * _mm256_movemask_pd(b) + _mm256_testnzc_pd(b, c));
  CHECK(__m128, _mm_blendv_ps(a, b, _mm_cmple_ss(b, c)));
  CHECK(__m128d, a[1] * compareAll(a, b, std::make_integer_sequence<int, 17>()));
}

int main() {
  if (__builtin_cpu_supports("avx2"))
    run();
  return failures != 0;
}
