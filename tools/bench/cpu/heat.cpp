// Nonlinear diffusion along a rod with fixed ends, stepped in place by RK4. The gradient is that of
// the final misfit to the initial state.
#include "workload.h"

constexpr double Dt = 0.2; // The cell width is 1.

double flux(double left, double right) {
  const double mean = 0.5 * (left + right);
  return (1 + mean * mean) * (right - left);
}

void rate(const double *u, double *k, int n) {
  k[0] = k[n - 1] = 0;
  for (int i = 1; i < n - 1; ++i)
    k[i] = flux(u[i], u[i + 1]) - flux(u[i - 1], u[i]);
}

double primal(const double *start, const double *target, int n, int steps) {
  Vector u(start, start + n), stage(n), k1(n), k2(n), k3(n), k4(n);
  for (int step = 0; step < steps; ++step) {
    rate(u.data(), k1.data(), n);
    for (int i = 0; i < n; ++i)
      stage[i] = u[i] + Dt / 2 * k1[i];
    rate(stage.data(), k2.data(), n);
    for (int i = 0; i < n; ++i)
      stage[i] = u[i] + Dt / 2 * k2[i];
    rate(stage.data(), k3.data(), n);
    for (int i = 0; i < n; ++i)
      stage[i] = u[i] + Dt * k3[i];
    rate(stage.data(), k4.data(), n);
    for (int i = 0; i < n; ++i)
      u[i] += Dt / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]);
  }
  double misfit = 0;
  for (int i = 0; i < n; ++i)
    misfit += 0.5 * (u[i] - target[i]) * (u[i] - target[i]);
  return misfit;
}

void generated(const double *start, double *dstart, const double *target, int n, int steps) {
  AUTODIFF(primal, ad_dup, start, dstart, ad_const, target, ad_const, n, ad_const, steps);
}

// Calls use(i, rate of cell i) for the inner cells.
template <class Use> void for_rates(const double *u, int n, Use use) {
  for (int i = 1; i < n - 1; ++i)
    use(i, flux(u[i], u[i + 1]) - flux(u[i - 1], u[i]));
}

// Calls use(i, adjoint of u[i]) for every cell, as a gather. dk is zero at both ends.
template <class Use> void for_adjoints(const double *u, const double *dk, int n, Use use) {
  auto from = [&](int i, int other) {
    const double mean = 0.5 * (u[i] + u[other]);
    return (dk[other] - dk[i]) * (1 + mean * (mean + u[i] - u[other]));
  };
  use(0, from(0, 1));
  for (int i = 1; i < n - 1; ++i)
    use(i, from(i, i - 1) + from(i, i + 1));
  use(n - 1, from(n - 1, n - 2));
}

// One step from u to next, which may be u. It leaves the three later stages in `stages`.
void advance(const double *u, double *__restrict stages, double *next, double *__restrict sum,
             int n) {
  double *s2 = stages, *s3 = s2 + n, *s4 = s3 + n;
  for (int i : {0, n - 1})
    s2[i] = s3[i] = s4[i] = next[i] = u[i];
  for_rates(u, n, [&](int i, double k) { sum[i] = k, s2[i] = u[i] + Dt / 2 * k; });
  for_rates(s2, n, [&](int i, double k) { sum[i] += 2 * k, s3[i] = u[i] + Dt / 2 * k; });
  for_rates(s3, n, [&](int i, double k) { sum[i] += 2 * k, s4[i] = u[i] + Dt * k; });
  for_rates(s4, n, [&](int i, double k) { sum[i] = Dt / 6 * (sum[i] + k); });
  for (int i = 1; i < n - 1; ++i)
    next[i] = u[i] + sum[i];
}

// Takes du back over one step, given its four stages. a and b take turns as the adjoint of a rate.
void retreat(const double *stages, double *__restrict du, double *__restrict sum,
             double *__restrict a, double *__restrict b, int n) {
  for (int i = 0; i < n; ++i)
    a[i] = Dt / 6 * du[i];
  a[0] = a[n - 1] = 0;
  for_adjoints(stages + 3 * n, a, n,
               [&](int i, double ds) { sum[i] = ds, b[i] = Dt / 3 * du[i] + Dt * ds; });
  b[0] = b[n - 1] = 0;
  for_adjoints(stages + 2 * n, b, n,
               [&](int i, double ds) { sum[i] += ds, a[i] = Dt / 3 * du[i] + Dt / 2 * ds; });
  a[0] = a[n - 1] = 0;
  for_adjoints(stages + n, a, n,
               [&](int i, double ds) { sum[i] += ds, b[i] = Dt / 6 * du[i] + Dt / 2 * ds; });
  b[0] = b[n - 1] = 0;
  for_adjoints(stages, b, n, [&](int i, double ds) { du[i] += sum[i] + ds; });
}

// Keeps the state once in every `span` steps, and replays one such segment at a time.
void hand(const double *start, double *dstart, const double *target, int n, int steps) {
  const int span = 1 + std::sqrt(steps / 4), segments = (steps + span - 1) / span;
  Vector checkpoints(segments * n), tape((4 * span + 1) * n), u(start, start + n), du(n), sum(n),
      a(n), b(n);
  for (int step = 0; step < steps; ++step) {
    if (step % span == 0)
      std::ranges::copy(u, &checkpoints[step / span * n]);
    advance(u.data(), tape.data(), u.data(), sum.data(), n);
  }
  for (int i = 0; i < n; ++i)
    du[i] = u[i] - target[i];
  for (int segment = segments - 1; segment >= 0; --segment) {
    const int count = std::min(span, steps - segment * span);
    std::copy_n(&checkpoints[segment * n], n, tape.data());
    double *at = tape.data();
    for (int step = 0; step < count; ++step, at += 4 * n)
      advance(at, at + n, at + 4 * n, sum.data(), n);
    for (int step = 0; step < count; ++step)
      retreat(at -= 4 * n, du.data(), sum.data(), a.data(), b.data(), n);
  }
  for (int i = 0; i < n; ++i)
    dstart[i] += du[i];
}

int main(int count, char **arguments) {
  const Bench bench(count, arguments);
  const int n = at_run_time(1000), steps = bench.scaled(2000);
  const Vector target = uniform(n, 0, 0.5, 1);
  Vector start = uniform(n, 0, 1, 2), dstart(n);
  bench.compare(
      dstart, [&] { keep(primal(start.data(), target.data(), n, steps)); },
      [&] { hand(start.data(), dstart.data(), target.data(), n, steps); },
      [&] { generated(start.data(), dstart.data(), target.data(), n, steps); });
}
