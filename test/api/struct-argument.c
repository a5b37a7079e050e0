// A struct passed by value is one argument with one shadow, though the ABI splits it in two.
//
// RUN: %check %s
#include "expect.h"
typedef struct {
  double a, b;
} Pair;
double __fwddiff(void *, ...);
Pair __autodiff(void *, ...);

double f(Pair p) { return p.a * p.a * p.b; }

int main(void) {
  const Pair p = {3, 5}, dp = {1, 10};
  EXPECT(__fwddiff((void *)f, ad_dup, p, dp), 120);
  const Pair gradient = __autodiff((void *)f, ad_out, p);
  EXPECT(gradient.a, 30);
  EXPECT(gradient.b, 9);
  return failures;
}
