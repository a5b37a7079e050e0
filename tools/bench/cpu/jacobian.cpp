// Sensitivity of a small reaction network to its eight rate constants: vector forward mode.
#include "workload.h"

constexpr int Species = 6, Rates = 8;
constexpr double Duration = 5;

// An enzyme E turns S into P by way of a complex C. An inhibitor I binds E as X.
template <class Real> void kinetics(const Real *k, const Real *y, Real *change) {
  enum { E, S, C, P, I, X };
  const Real binding = k[0] * y[E] * y[S] - k[1] * y[C];
  const Real release = k[2] * y[C] - k[3] * y[E] * y[P];
  const Real blocking = k[4] * y[E] * y[I] - k[5] * y[X];
  const Real pairing = k[6] * y[P] * y[P], decay = k[7] * y[I];
  change[E] = release - binding - blocking;
  change[S] = decay - binding;
  change[C] = binding - release;
  change[P] = release - 2 * pairing;
  change[I] = pairing - blocking - decay;
  change[X] = blocking;
}

// The explicit midpoint rule. Real is double, except in the hand code.
template <class Real> void integrate(const Real *k, const double *start, Real *end, int steps) {
  const double dt = Duration / steps;
  Real y[Species], middle[Species], change[Species];
  for (int s = 0; s < Species; ++s)
    y[s] = Real{start[s]};
  for (int step = 0; step < steps; ++step) {
    kinetics(k, y, change);
    for (int s = 0; s < Species; ++s)
      middle[s] = y[s] + 0.5 * dt * change[s];
    kinetics(k, middle, change);
    for (int s = 0; s < Species; ++s)
      y[s] = y[s] + dt * change[s];
  }
  for (int s = 0; s < Species; ++s)
    end[s] = y[s];
}

void primal(const double *k, const double *start, double *end, int steps) {
  integrate(k, start, end, steps);
}

// Row r of `jacobian` is the derivative of the final state by rate r.
void generated(const double *k, const double *start, double *jacobian, int steps) {
  double seeds[Rates][Rates] = {}, end[Species];
  for (int r = 0; r < Rates; ++r)
    seeds[r][r] = 1;
  auto row = [&](int r) { return jacobian + r * Species; };
  FWDDIFF(primal, ad_width, 8, ad_dup, k, seeds[0], seeds[1], seeds[2], seeds[3], seeds[4],
          seeds[5], seeds[6], seeds[7], ad_const, start, ad_dupnoneed, end, row(0), row(1), row(2),
          row(3), row(4), row(5), row(6), row(7), ad_const, steps);
}

// The tangents are one short vector, so that they stay in a register.
struct Dual {
  double value;
  double tangent __attribute__((vector_size(Rates * sizeof(double)))) = {};
};

inline Dual operator+(const Dual &a, const Dual &b) {
  return {a.value + b.value, a.tangent + b.tangent};
}
inline Dual operator-(const Dual &a, const Dual &b) {
  return {a.value - b.value, a.tangent - b.tangent};
}
inline Dual operator*(double a, const Dual &b) { return {a * b.value, a * b.tangent}; }
inline Dual operator*(const Dual &a, const Dual &b) {
  return {a.value * b.value, a.value * b.tangent + b.value * a.tangent};
}

[[gnu::flatten]] void hand(const double *k, const double *start, double *jacobian, int steps) {
  Dual rates[Rates], end[Species];
  for (int r = 0; r < Rates; ++r)
    rates[r].value = k[r], rates[r].tangent[r] = 1;
  integrate(rates, start, end, steps);
  for (int r = 0; r < Rates; ++r)
    for (int s = 0; s < Species; ++s)
      jacobian[r * Species + s] = end[s].tangent[r];
}

int main(int count, char **arguments) {
  const Bench bench(count, arguments);
  const int steps = bench.scaled(200'000);
  const Vector start = uniform(Species, 0.2, 1, 1);
  Vector k = uniform(Rates, 0.5, 2, 2), end(Species), jacobian(Rates * Species);
  bench.compare(
      jacobian, [&] { primal(k.data(), start.data(), end.data(), steps); },
      [&] { hand(k.data(), start.data(), jacobian.data(), steps); },
      [&] { generated(k.data(), start.data(), jacobian.data(), steps); });
}
