// The gradient of the k-means cost and a Hessian-vector product: forward mode over reverse mode.
#include "workload.h"

double squared_distance(const double *a, const double *b, int d) {
  double sum = 0;
  for (int j = 0; j < d; ++j)
    sum += (a[j] - b[j]) * (a[j] - b[j]);
  return sum;
}

double primal(const double *centres, const double *points, int d, int k, int n) {
  double cost = 0;
  for (int i = 0; i < n; ++i) {
    double best = INFINITY;
    for (int c = 0; c < k; ++c) {
      const double distance = squared_distance(centres + c * d, points + i * d, d);
      if (distance < best)
        best = distance;
    }
    cost += best;
  }
  return cost;
}

void gradient(const double *centres, double *g, const double *points, int d, int k, int n) {
  AUTODIFF(primal, ad_dup, centres, g, ad_const, points, ad_const, d, ad_const, k, ad_const, n);
}

void generated(const double *centres, const double *v, double *g, double *hv, const double *points,
               int d, int k, int n) {
  FWDDIFF(gradient, ad_dup, centres, v, ad_dup, g, hv, ad_const, points, ad_const, d, ad_const, k,
          ad_const, n);
}

// Only the nearest centre of each point has a derivative.
void hand(const double *centres, const double *v, double *__restrict g, double *__restrict hv,
          const double *points, int d, int k, int n) {
  for (int i = 0; i < n; ++i) {
    const double *point = points + i * d;
    double best = INFINITY;
    int nearest = 0;
    for (int c = 0; c < k; ++c) {
      const double distance = squared_distance(centres + c * d, point, d);
      if (distance < best)
        best = distance, nearest = c;
    }
    for (int j = 0, at = nearest * d; j < d; ++j, ++at) {
      g[at] += 2 * (centres[at] - point[j]);
      hv[at] += 2 * v[at];
    }
  }
}

int main(int count, char **arguments) {
  const Bench bench(count, arguments);
  const int d = at_run_time(32), k = at_run_time(50), n = bench.scaled(10000);
  const Vector points = uniform(n * d, 0, 1, 1), v = uniform(k * d, -1, 1, 99);
  Vector centres = uniform(k * d, 0, 1, 2), result(2 * k * d);
  double *g = result.data(), *hv = g + k * d;
  bench.compare(
      result, [&] { keep(primal(centres.data(), points.data(), d, k, n)); },
      [&] { hand(centres.data(), v.data(), g, hv, points.data(), d, k, n); },
      [&] { generated(centres.data(), v.data(), g, hv, points.data(), d, k, n); });
}
