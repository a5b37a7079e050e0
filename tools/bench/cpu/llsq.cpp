// Least-squares misfit of a polynomial to samples (t, y); the gradient is to its coefficients.
#include "workload.h"

double polynomial(const double *c, int m, double t) {
  double sum = 0, power = 1;
  for (int j = 0; j < m; ++j) {
    sum += c[j] * power;
    power *= t;
  }
  return sum;
}

double primal(const double *c, int m, const double *t, const double *y, int n) {
  double misfit = 0;
  for (int i = 0; i < n; ++i) {
    const double residual = polynomial(c, m, t[i]) - y[i];
    misfit += 0.5 * residual * residual;
  }
  return misfit;
}

void generated(const double *c, double *dc, int m, const double *t, const double *y, int n) {
  AUTODIFF(primal, ad_dup, c, dc, ad_const, m, ad_const, t, ad_const, y, ad_const, n);
}

// One sample at a time, keeping only its powers.
void hand(const double *c, double *__restrict dc, int m, const double *t, const double *y, int n) {
  Vector powers(m);
  for (int i = 0; i < n; ++i) {
    double sum = 0, power = 1;
    for (int j = 0; j < m; ++j) {
      powers[j] = power;
      sum += c[j] * power;
      power *= t[i];
    }
    const double residual = sum - y[i];
    for (int j = 0; j < m; ++j)
      dc[j] += residual * powers[j];
  }
}

int main(int count, char **arguments) {
  const Bench bench(count, arguments);
  const int n = bench.scaled(16384), m = at_run_time(128);
  // No sample lies near zero, where high powers would be subnormal.
  const Vector t = uniform(n, 0.1, 1, 1), y = uniform(n, -1, 1, 2);
  Vector c = uniform(m, -1, 1, 3), dc(m);
  bench.compare(
      dc, [&] { keep(primal(c.data(), m, t.data(), y.data(), n)); },
      [&] { hand(c.data(), dc.data(), m, t.data(), y.data(), n); },
      [&] { generated(c.data(), dc.data(), m, t.data(), y.data(), n); });
}
