// Monte Carlo with a fixed seed, in which the distributions themselves have active parameters.
//
// RUN: %check %s -O0
// RUN: %check %s -O2
#include "check.h"
#include <random>

double f(const double *x, int n) {
  std::mt19937 engine(2024);
  std::normal_distribution<double> shock(x[0], x[1]);
  std::uniform_real_distribution<double> recovery(0.1, x[n - 1]);
  double mean = 0;
  for (int path = 0; path < 25; ++path) {
    const double price = exp(shock(engine));
    mean += log1p(price * recovery(engine)) / 25;
  }
  return mean;
}

int main() {
  const double x[] = {0.05, 0.3, 0.9};
  return CHECK(f, x);
}
