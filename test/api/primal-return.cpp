// ad_primal_return puts the function's value in front of the derivatives.
//
// RUN: %check %s
#include "expect.h"
template <class Result, class... Args> Result __autodiff(void *, Args...);
template <class Result, class... Args> Result __fwddiff(void *, Args...);
struct Pair {
  double value, slope;
};

double f(double x) { return x * exp(x); }

int main() {
  const Pair r = __autodiff<Pair>((void *)f, ad_primal_return, 1.0);
  EXPECT(r.value, M_E);
  EXPECT(r.slope, 2 * M_E);
  const Pair t = __fwddiff<Pair>((void *)f, ad_primal_return, 1.0, 3.0);
  EXPECT(t.value, M_E);
  EXPECT(t.slope, 6 * M_E);
  return failures;
}
