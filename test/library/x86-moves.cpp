// RUN: %check %s -O1 -mavx2
// Derivatives follow the lanes that x86's blends, permutes, gathers and masked accesses move.
#include "Inputs/intrinsics.h"

// Integers from 0 to 7 that are only known at run time.
static __m128i indices(__m128 a) { return _mm_cvttps_epi32(a + 4) & _mm_set1_epi32(7); }
static __m256i indices(__m256 a) { return _mm256_cvttps_epi32(a + 4) & _mm256_set1_epi32(7); }
static __m256i indices(__m256d a) { return _mm256_cvtepi32_epi64(indices(_mm256_cvtpd_ps(a))); }

static __m256 storeSome(__m256 a, __m256 b, __m256i mask) {
  float cells[8];
  _mm256_storeu_ps(cells, a);
  _mm256_maskstore_ps(cells, mask, b);
  return _mm256_loadu_ps(cells);
}

[[gnu::noinline]] static void run() {
  CHECK(__m128, _mm_blendv_ps(a, b, c));
  CHECK(__m128d, _mm_blendv_pd(a, b, _mm_cmplt_pd(a, c)));
  CHECK(__m256, _mm256_blendv_ps(a, b, _mm256_cmp_ps(a, c, _CMP_GE_OQ)));
  CHECK(__m256d, _mm256_blendv_pd(a, b, c));
  CHECK(__m128, _mm_insert_ps(a, b, 0x98));
  CHECK(__m128, _mm_permutevar_ps(a, indices(b)));
  CHECK(__m256, _mm256_permutevar_ps(a, indices(b)));
  CHECK(__m256d, _mm256_permutevar_pd(a, indices(b)));
  CHECK(__m256, _mm256_permutevar8x32_ps(a, indices(b)));
  CHECK(__m128, _mm_maskload_ps(p + 1, (__m128i)(a < b)));
  CHECK(__m256d, _mm256_maskload_pd(p + 3, (__m256i)(a < b)));
  // A lane that is masked off is not read.
  CHECK(__m128d, a + _mm_maskload_pd(nullptr, _mm_setzero_si128()));
  CHECK(__m256, storeSome(a, b, (__m256i)(a < c)));
  CHECK(__m128, _mm_i32gather_ps(p, indices(a), 4));
  CHECK(__m128, _mm_mask_i64gather_ps(a, p + 4, _mm_set_epi64x(-2, 1), b, 8));
  CHECK(__m256, _mm256_mask_i32gather_ps(a, p, indices(b), c, 8));
  CHECK(__m128d, _mm_i32gather_pd(p, _mm_setr_epi32(5, 5, 99, 99), 8));
  CHECK(__m256d, _mm256_mask_i64gather_pd(a, p, indices(b), c, 8));
}

int main() {
  if (__builtin_cpu_supports("avx2"))
    run();
  return failures != 0;
}
