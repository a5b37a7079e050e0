// Fits a fading pulse to exposures of several lengths. Each exposure is an integral, by adaptive
// Simpson quadrature, so the data decide the shape of the recursion.
#include "workload.h"

enum { Height, Fading, Centre, Sharpness, Parameters };
constexpr double Tolerance = 1e-7;

double pulse(const double *p, double t) {
  const double offset = (t - p[Centre]) * p[Sharpness];
  return p[Height] * std::exp(-p[Fading] * t) / (1 + offset * offset);
}

// The integral from a to b, given the pulse at both ends and in the middle.
double integrate(const double *p, double a, double b, double fa, double fm, double fb) {
  const double m = 0.5 * (a + b), fl = pulse(p, 0.5 * (a + m)), fr = pulse(p, 0.5 * (m + b));
  const double weight = (b - a) / 12, fine = weight * (fa + 4 * fl + 2 * fm + 4 * fr + fb);
  if (std::abs(fine - 2 * weight * (fa + 4 * fm + fb)) < Tolerance)
    return fine;
  return integrate(p, a, m, fa, fl, fm) + integrate(p, m, b, fm, fr, fb);
}

double primal(const double *p, const double *lengths, const double *seen, int n) {
  double misfit = 0;
  for (int i = 0; i < n; ++i) {
    const double end = lengths[i];
    const double residual =
        integrate(p, 0, end, pulse(p, 0), pulse(p, 0.5 * end), pulse(p, end)) - seen[i];
    misfit += 0.5 * residual * residual;
  }
  return misfit;
}

void generated(const double *p, double *dp, const double *lengths, const double *seen, int n) {
  AUTODIFF(primal, ad_dup, p, dp, ad_const, lengths, ad_const, seen, ad_const, n);
}

using Gradient [[gnu::vector_size(Parameters * sizeof(double))]] = double;

struct Sample {
  double value;
  Gradient gradient;
};

inline Sample sample(const double *p, double t) {
  const double lag = t - p[Centre], offset = lag * p[Sharpness], fade = std::exp(-p[Fading] * t);
  const double spread = 1 + offset * offset, value = p[Height] * fade / spread;
  const double inverse = 1 / spread, slope = 2 * offset * value * inverse;
  return {value, {fade * inverse, -t * value, slope * p[Sharpness], -slope * lag}};
}

// The integral is linear in the samples, so each leaf adds its share of the gradient on the way
// down, and nothing is stored or visited twice.
double integrate_samples(const double *p, double a, double b, const Sample &fa, const Sample &fm,
                         const Sample &fb, Gradient &total) {
  const double m = 0.5 * (a + b), weight = (b - a) / 12;
  const Sample fl = sample(p, 0.5 * (a + m)), fr = sample(p, 0.5 * (m + b));
  const double fine = weight * (fa.value + 4 * fl.value + 2 * fm.value + 4 * fr.value + fb.value);
  if (std::abs(fine - 2 * weight * (fa.value + 4 * fm.value + fb.value)) < Tolerance) {
    total +=
        weight * (fa.gradient + 4 * (fl.gradient + fr.gradient) + 2 * fm.gradient + fb.gradient);
    return fine;
  }
  return integrate_samples(p, a, m, fa, fl, fm, total) +
         integrate_samples(p, m, b, fm, fr, fb, total);
}

void hand(const double *p, double *dp, const double *lengths, const double *seen, int n) {
  for (int i = 0; i < n; ++i) {
    const double end = lengths[i];
    Gradient total = {};
    const double residual =
        integrate_samples(p, 0, end, sample(p, 0), sample(p, 0.5 * end), sample(p, end), total) -
        seen[i];
    for (int j = 0; j < Parameters; ++j)
      dp[j] += residual * total[j];
  }
}

int main(int count, char **arguments) {
  const Bench bench(count, arguments);
  const int n = bench.scaled(5000);
  const Vector lengths = uniform(n, 1, 4, 1), seen = uniform(n, 0, 0.5, 2);
  const Vector p = {2, 0.4, 0.8, 12};
  Vector dp(Parameters);
  bench.compare(
      dp, [&] { keep(primal(p.data(), lengths.data(), seen.data(), n)); },
      [&] { hand(p.data(), dp.data(), lengths.data(), seen.data(), n); },
      [&] { generated(p.data(), dp.data(), lengths.data(), seen.data(), n); });
}
