// The function and the markers reach the request through a wrapper's parameters, even at -O0.
//
// RUN: %check %s
#include "expect.h"
template <class Result, class... Args> Result __autodiff(void *, Args...);

template <class Function, class... Args> double gradient(Function *function, Args... args) {
  return __autodiff<double>((void *)function, args...);
}

double power(double x, double y) { return pow(x, y); }
double product(double x, double y) { return x * y; }

int main() {
  EXPECT(gradient(power, ad_out, 2.0, ad_const, 3.0), 12);
  EXPECT(gradient(product, ad_const, 2.0, ad_out, 3.0), 2);
  return failures;
}
