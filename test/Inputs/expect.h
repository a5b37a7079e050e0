// Compares with closed forms. Tests that use it declare the intrinsics for themselves, as users
// may, and return `failures` from main.
#pragma once
#include <math.h>
#include <stdio.h>

extern int ad_const, ad_dup, ad_dupnoneed, ad_out, ad_width, ad_dupv, ad_primal_return;
static int failures;

#define EXPECT(got, want)                                                                          \
  do {                                                                                             \
    const double got_ = (got), want_ = (want);                                                     \
    if (fabs(got_ - want_) <= 1e-6 * (1 + fabs(want_)))                                            \
      break;                                                                                       \
    printf("FAIL line %d: got %.17g, want %.17g\n", __LINE__, got_, want_);                        \
    ++failures;                                                                                    \
  } while (0)
