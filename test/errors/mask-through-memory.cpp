// A function that stays out of line can't see that its argument is a mask. That masks also reach
// its other arguments must not make the numbers there pass for integers, which have no derivative.
//
// RUN: %refuse %s -mllvm -adpass-inline=false
#include <emmintrin.h>

double __fwddiff(void *, ...);

__m128d choose(const __m128d &mask, const __m128d &a, const __m128d &b) {
  // CHECK: error: ADPass: this number is made from the bits of an active one
  return _mm_or_pd(_mm_and_pd(a, mask), _mm_andnot_pd(mask, b));
}

double f(double x) {
  const __m128d v = {x, 2 * x}, small = _mm_cmplt_pd(v, _mm_set1_pd(1.5));
  return choose(small, v, v * v)[1] + _mm_movemask_pd(choose(small, small, small));
}

double slope(double x) { return __fwddiff((void *)f, x, 1.0); }
