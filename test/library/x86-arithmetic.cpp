// RUN: %check %s -O1 -mavx2 -mfma
// x86's arithmetic intrinsics keep the processor's values, and have derivatives.
#include "Inputs/intrinsics.h"

[[gnu::noinline]] static void run() {
  CHECK(__m128, _mm_min_ps(a, b) - _mm_max_ps(b, c));
  CHECK(__m128, _mm_min_ss(_mm_max_ss(a, b), c));
  CHECK(__m128d, _mm_min_pd(_mm_max_pd(a, b), c));
  CHECK(__m128d, _mm_min_sd(a, b) - _mm_max_sd(b, c));
  CHECK(__m256, _mm256_min_ps(_mm256_max_ps(a, b), c));
  CHECK(__m256d, _mm256_max_pd(_mm256_min_pd(a, b), c));
  CHECK(__m128, _mm_addsub_ps(_mm_hadd_ps(a, b), _mm_hsub_ps(b, c)));
  CHECK(__m128d, _mm_addsub_pd(_mm_hadd_pd(a, b), _mm_hsub_pd(b, c)));
  CHECK(__m256, _mm256_addsub_ps(_mm256_hadd_ps(a, b), _mm256_hsub_ps(b, c)));
  CHECK(__m256d, _mm256_addsub_pd(_mm256_hadd_pd(a, b), _mm256_hsub_pd(b, c)));
  CHECK(__m128, _mm_fmaddsub_ps(a, b, c));
  CHECK(__m128d, _mm_fmsubadd_pd(a, b, c));
  CHECK(__m256, _mm256_fmsubadd_ps(a, b, c));
  CHECK(__m256d, _mm256_fmaddsub_pd(a, b, c));
  CHECK(__m128, _mm_dp_ps(a, b, 0xf5));
  CHECK(__m128d, _mm_dp_pd(a, b, 0x32));
  CHECK(__m256, _mm256_dp_ps(a, b, 0xbe));
  CHECK_LIKE(__m128, _mm_rcp_ps(a), 1 / a);
  CHECK_LIKE(__m256, _mm256_rcp_ps(a), 1 / a);
  CHECK_LIKE(__m128, _mm_rcp_ss(a), _mm_move_ss(a, 1 / a));
  CHECK_LIKE(__m128, _mm_rsqrt_ps(a + 4), 1 / _mm_sqrt_ps(a + 4));
  CHECK_LIKE(__m256, _mm256_rsqrt_ps(a + 4), 1 / _mm256_sqrt_ps(a + 4));
  CHECK_LIKE(__m128, _mm_rsqrt_ss(a + 4), _mm_move_ss(a + 4, 1 / _mm_sqrt_ps(a + 4)));
  CHECK(__m128d, _mm_cvtsd_ss(_mm_cvtpd_ps(a), b));
  CHECK(__m256d, _mm256_cvtpd_ps(a));
}

int main() {
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    run();
  return failures != 0;
}
