// RUN: %check %s -O1 -mavx512f
// AVX-512's intrinsics have derivatives. A processor without them only checks that this compiles.
#include "Inputs/intrinsics.h"

[[gnu::noinline]] static void run() {
  CHECK(__m512, _mm512_min_ps(_mm512_max_ps(a, b), c));
  CHECK(__m512d, _mm512_max_pd(_mm512_min_pd(a, b), c));
  CHECK(__m512d, _mm512_fmaddsub_round_pd(a, b, c, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC));
  CHECK_LIKE(__m512, _mm512_mask_rcp14_ps(b, 0x9a5f, a), _mm512_mask_mov_ps(b, 0x9a5f, 1 / a));
  CHECK_LIKE(__m512d, _mm512_rsqrt14_pd(a + 4), 1 / _mm512_sqrt_pd(a + 4));
  CHECK(__m512d, _mm512_mask_roundscale_pd(b, 0xb7, a, 0x21));
  CHECK(__m512d, _mm512_cvtps_pd(_mm512_cvtpd_ps(a)));
  CHECK(__m512, _mm512_permutexvar_ps(_mm512_cvttps_epi32(4 * b), a));
  CHECK(__m512d, _mm512_permutex2var_pd(a, _mm512_cvtepi32_epi64(_mm512_cvtpd_epi32(c)), b));
}

// The rest of the file is compiled for AVX-512, and this must run anywhere.
[[gnu::target("no-avx")]] int main() {
  if (__builtin_cpu_supports("avx512f"))
    run();
  return failures != 0;
}
