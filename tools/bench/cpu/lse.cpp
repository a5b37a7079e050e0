// Log-sum-exp of a long array: a maximum, then a sum of exponentials.
#include "workload.h"

double largest(const double *x, int n) {
  double top = x[0];
  for (int i = 1; i < n; ++i)
    top = std::max(top, x[i]);
  return top;
}

double primal(const double *x, int n) {
  const double top = largest(x, n);
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += std::exp(x[i] - top);
  return top + std::log(sum);
}

void generated(const double *x, double *dx, int n) { AUTODIFF(primal, ad_dup, x, dx, ad_const, n); }

// The maximum's adjoint cancels. Keeping the exponentials is cheaper than computing them twice.
void hand(const double *x, double *dx, int n) {
  double *terms = new double[n];
  const double top = largest(x, n);
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += terms[i] = std::exp(x[i] - top);
  const double scale = 1 / sum;
  for (int i = 0; i < n; ++i)
    dx[i] += scale * terms[i];
  delete[] terms;
}

int main(int count, char **arguments) {
  const Bench bench(count, arguments);
  const int n = bench.scaled(1'000'000);
  Vector x = uniform(n, -10, 10, 1), dx(n);
  bench.compare(
      dx, [&] { keep(primal(x.data(), n)); }, [&] { hand(x.data(), dx.data(), n); },
      [&] { generated(x.data(), dx.data(), n); });
}
