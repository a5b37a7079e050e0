// Sum of tanh over a triple-loop matrix product; the gradient is to both factors.
#include "workload.h"

void multiply(const double *a, const double *b, double *c, int n) {
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      double sum = 0;
      for (int k = 0; k < n; ++k)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

double primal(const double *a, const double *b, int n) {
  Vector c(n * n);
  multiply(a, b, c.data(), n);
  double total = 0;
  for (double entry : c)
    total += std::tanh(entry);
  return total;
}

void generated(const double *a, double *da, const double *b, double *db, int n) {
  AUTODIFF(primal, ad_dup, a, da, ad_dup, b, db, ad_const, n);
}

// One row of the product at a time. With a transposed copy of b, every inner loop has unit stride
// and no reduction.
void hand(const double *a, double *__restrict da, const double *b, double *__restrict db, int n) {
  Vector row(n), transposed(n * n);
  for (int k = 0; k < n; ++k)
    for (int j = 0; j < n; ++j)
      transposed[j * n + k] = b[k * n + j];
  for (int i = 0; i < n; ++i) {
    std::ranges::fill(row, 0);
    for (int k = 0; k < n; ++k)
      for (int j = 0; j < n; ++j)
        row[j] += a[i * n + k] * b[k * n + j];
    for (double &entry : row)
      entry = 1 - std::pow(std::tanh(entry), 2);
    for (int k = 0; k < n; ++k)
      for (int j = 0; j < n; ++j)
        db[k * n + j] += a[i * n + k] * row[j];
    for (int j = 0; j < n; ++j)
      for (int k = 0; k < n; ++k)
        da[i * n + k] += row[j] * transposed[j * n + k];
  }
}

int main(int count, char **arguments) {
  const Bench bench(count, arguments);
  const int n = bench.scaled(256, 3);
  Vector x = uniform(2 * n * n, -0.4, 0.4, 1), dx(x.size());
  double *a = x.data(), *b = a + n * n, *da = dx.data(), *db = da + n * n;
  bench.compare(
      dx, [&] { keep(primal(a, b, n)); }, [&] { hand(a, da, b, db, n); },
      [&] { generated(a, da, b, db, n); });
}
