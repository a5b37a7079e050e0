// Drawdown of a price series: minima and maxima kept in memory by conditional stores.
//
// RUN: %check %s
#include "check.h"

__attribute__((noinline)) static void track(double price, double *peak, double *worst) {
  if (price >= *peak)
    *peak = price;
  if (price / *peak <= *worst)
    *worst = price / *peak;
}

double f(const double *x, int n) {
  double price = 1, marks[2] = {0.5, 2};
  for (int i = 0; i < n; ++i) {
    price *= exp(x[i]);
    track(price, &marks[0], &marks[1]);
  }
  return marks[0] * (1 - marks[1]);
}

int main(void) {
  const double x[] = {0.1, 0.2, -0.15, -0.2, 0.5, -0.1, 0.05};
  return CHECK(f, x);
}
