// REQUIRES: openmp
// RUN: %each_level %clangxx %level -fopenmp %s -o %t && %each_team %t
// RUN: %clangxx -O0 -DNESTED -fopenmp %s -o %t && %each_team %t
#include "check.h"
#include <vector>

struct Moments {
  double first, second;
};
#pragma omp declare reduction(both:Moments : omp_out.first += omp_in.first,                        \
                                  omp_out.second *= omp_in.second) initializer(omp_priv = {0, 1})

static double f(const double *x, int n) {
  double sum = x[0], product = x[1], largest = -1, least = x[2], bins[3] = {};
  int count = 0;
  Moments m = {x[3], x[4]};
  const std::vector<double> y(x, x + n);
#pragma omp parallel for reduction(+ : sum, count, bins[ : 3]) reduction(* : product)              \
    reduction(max : largest) reduction(min : least) reduction(both : m) schedule(dynamic, 2)
  for (int i = 0; i < n; ++i) {
    sum += y[i] * y[i];
    product *= y[i];
    largest = fmax(largest, y[i]);
    least = y[i] < least ? y[i] : least;
    bins[i % 3] += sin(y[i]);
    m = {m.first + exp(y[i]), m.second * (1 + 0.1 * y[i])};
    ++count;
  }
  double norm = 0, spread = 0;
#pragma omp parallel reduction(+ : spread)
  {
#pragma omp for reduction(+ : norm)
    for (int i = 0; i < n; ++i)
      norm += x[i];
#pragma omp for
    for (int i = 0; i < n; ++i)
      spread += cos(x[i] / norm);
  }
  return sum / count * product + largest * least + bins[0] * bins[1] / bins[2] +
         m.first / m.second + spread;
}

int main() {
  double x[13];
  for (int i = 0; i < 13; ++i)
    x[i] = 1 + 0.4 * sin(i);
  return CHECK(f, x);
}
