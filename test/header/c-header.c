// <adpass/adpass.h> is enough for requests, rules and a check, in strict C and in C++.
//
// RUN: %check %s -Wall -Wextra -Werror -std=c99 -I%S/../../runtime/include
// RUN: %clangxx -Wall -Wextra -Werror -x c++ -include adpass/adpass.hpp %s -o %t && %t
#include "expect.h"
#include <adpass/adpass.h>

static double whole(double x) { return floor(x); }
static double whole_forward(double x, double dx) { return (void)x, dx; }
static double whole_reverse(double x, double seed) { return (void)x, seed; }
AD_FORWARD_RULE(whole, whole_forward);
AD_REVERSE_RULE(whole, whole, whole_reverse);

static double stepped(double x) { return whole(x) * ad_stop_gradient(x); }
static double norm(const double *x, size_t n) { return hypot(x[0], x[n - 1]); }

int main(void) {
  EXPECT(__autodiff((void *)stepped, 2.5), 2.5);
  EXPECT(__fwddiff((void *)stepped, 2.5, 2.0), 5);
  void *tape = __ad_augmentfwd((void *)stepped, 2.5);
  EXPECT(__ad_reverse((void *)stepped, 2.5, 4.0, tape), 10);

  double x[2] = {3, 4}, gradient[2] = {0, 0};
  __autodiff((void *)norm, ad_dup, x, gradient, (size_t)2);
  EXPECT(ad_check_gradient(norm, x, gradient, 2).ok, 1);
  gradient[1] = 0.9;
  const ad_gradient_check check = ad_check_gradient(norm, x, gradient, 2);
  EXPECT(check.ok, 0);
  EXPECT(check.index, 1);
  EXPECT(check.finite_difference, 0.8);
  return failures;
}
