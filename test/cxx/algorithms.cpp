// Cross-entropy from standard algorithms: max_element, transform, accumulate, partial_sum, rotate
// and inner_product.
//
// RUN: %check %s -O0
// RUN: %check %s -O2
#include "check.h"
#include <algorithm>
#include <numeric>
#include <vector>

double f(const double *x, int n) {
  const double top = *std::max_element(x, x + n);
  std::vector<double> p(n), cumulative(n);
  std::transform(x, x + n, p.begin(), [top](double score) { return exp(score - top); });
  const double sum = std::accumulate(p.begin(), p.end(), 0.0);
  std::for_each(p.begin(), p.end(), [&sum](double &value) { value /= sum; });
  std::partial_sum(p.begin(), p.end(), cumulative.begin());
  std::rotate(p.begin(), p.begin() + 1, p.end());
  return std::inner_product(p.begin(), p.end(), cumulative.begin(), 0.0, std::minus<>(),
                            [](double a, double b) { return a * log(b); });
}

int main() {
  const double x[] = {0.3, 1.1, -0.4, 0.9, 0.6};
  return CHECK(f, x);
}
