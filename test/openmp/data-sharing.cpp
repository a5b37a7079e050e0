// REQUIRES: openmp
// RUN: %each_level %clangxx %level -fopenmp %s -o %t && %each_team %t
#include "check.h"
#include <omp.h>
#include <vector>

enum { N = 10 };
static double coupling, own;
#pragma omp threadprivate(own)

// The loop belongs to whichever region calls this.
static void orphan(double *y, const double *x, int n) {
#pragma omp for
  for (int i = 0; i < n; ++i)
    y[i] *= coupling + x[i];
}

static double clauses(const double *x, int n) {
  double y[N], scalar = x[0] * x[1], pair[2] = {x[2], x[3]}, last = 0, scratch, given, sum = 0;
  float small = 0.5f;
  std::vector<double> weights(x, x + 3);
  coupling = sin(x[4]);
#pragma omp parallel private(scratch, given) firstprivate(scalar, pair, weights, small) shared(y)
  {
    scalar *= pair[0];
    pair[1] += weights[1] * small;
#pragma omp single copyprivate(given)
    given = x[5] * x[6];
#pragma omp for lastprivate(last)
    for (int i = 0; i < n; ++i) {
      const std::vector<double> local(i + 1, x[i]);
      scratch = local[i] * given;
      last = y[i] = scalar * scratch + pair[1] * weights[i % 3];
    }
    orphan(y, x, n);
  }
  for (int i = 0; i < n; ++i)
    sum += sin(y[i]);
  return sum * last * scalar;
}

static double per_thread(const double *x, int n) {
  double sum = 0;
  own = x[0] * x[1];
#pragma omp parallel copyin(own)
  own *= x[2];
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; ++i)
    sum += own * x[i];
  return sum;
}

static double nested(const double *x, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(2)
  for (int i = 0; i < n; ++i) {
    double row = 1;
#pragma omp parallel for reduction(* : row) num_threads(2)
    for (int j = 0; j < i; ++j)
      row *= x[i] + 0.1 * x[j];
    sum += row;
  }
  return sum;
}

int main() {
  double x[N];
  for (int i = 0; i < N; ++i)
    x[i] = 0.7 + 0.3 * sin(i);
  omp_set_max_active_levels(2);
  return CHECK(clauses, x) | CHECK(per_thread, x) | CHECK(nested, x);
}
