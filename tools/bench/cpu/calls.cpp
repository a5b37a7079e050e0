// A signal passes through a few logistic stages. Each of a million signals has a request of its
// own, so what counts is the fixed cost of a derivative whose tape has no size known in advance.
#include "workload.h"

double cascade(const double *signal, const double *gains, int stages) {
  double level = *signal;
  for (int j = 0; j < stages; ++j)
    level = gains[j] * level * (1 - level);
  return level;
}

double primal(const double *signals, const double *gains, int stages, int n) {
  double total = 0;
  for (int i = 0; i < n; ++i)
    total += cascade(signals + i, gains, stages);
  return total;
}

void generated(const double *signals, double *dsignals, const double *gains, double *dgains,
               int stages, int n) {
  for (int i = 0; i < n; ++i)
    AUTODIFF(cascade, ad_dup, signals + i, dsignals + i, ad_dup, gains, dgains, ad_const, stages);
}

// One signal at a time. All of them share one array for the levels.
void hand(const double *signals, double *__restrict dsignals, const double *gains,
          double *__restrict dgains, int stages, int n) {
  Vector levels(stages);
  for (int i = 0; i < n; ++i) {
    double level = signals[i], adjoint = 1;
    for (int j = 0; j < stages; ++j) {
      levels[j] = level;
      level = gains[j] * level * (1 - level);
    }
    for (int j = stages - 1; j >= 0; --j) {
      dgains[j] += adjoint * (levels[j] * (1 - levels[j]));
      adjoint *= gains[j] * (1 - 2 * levels[j]);
    }
    dsignals[i] += adjoint;
  }
}

int main(int count, char **arguments) {
  const Bench bench(count, arguments);
  const int stages = at_run_time(6), n = bench.scaled(1'000'000);
  const Vector signals = uniform(n, 0.1, 0.9, 1), gains = uniform(stages, 2.5, 3.5, 2);
  Vector dx(n + stages);
  bench.compare(
      dx, [&] { keep(primal(signals.data(), gains.data(), stages, n)); },
      [&] { hand(signals.data(), dx.data(), gains.data(), &dx[n], stages, n); },
      [&] { generated(signals.data(), dx.data(), gains.data(), &dx[n], stages, n); });
}
