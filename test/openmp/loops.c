// Every schedule, with neighbours that threads share, a shared scalar, and indices from data.
// REQUIRES: openmp
// RUN: %each_level %clang %level -fopenmp %s -lm -o %t && %each_team %t
// RUN: %clang -O1 -DNESTED -fopenmp %s -lm -o %t && %each_team %t
#include "check.h"
#include <omp.h>

enum { N = 23 };

static double f(const double *x, int n) {
  double u[N], v[N], w[N][3], scale = x[0] * x[1], sum = 0;
#pragma omp parallel for
  for (int i = 0; i < n; ++i)
    u[i] = scale * sin(x[i]) * x[(i + 1) % n];
  for (int step = 0; step < 2; ++step) {
#pragma omp parallel
    {
#pragma omp for schedule(static, 2)
      for (int i = 0; i < n; ++i)
        v[i] = u[i] + 0.1 * u[(i + n - 1) % n] * u[(i + 1) % n];
#pragma omp for schedule(dynamic)
      for (long i = n - 1; i >= 0; --i)
        u[i] = v[i] * cos(v[i * i % n]);
#pragma omp for schedule(guided) nowait
      for (unsigned i = 0; i < (unsigned)n; ++i)
        v[i] = u[i] * scale;
    }
  }
#pragma omp parallel for schedule(runtime) collapse(2) if (n > 100 || x[0] > 0)
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < 3; ++j)
      w[i][j] = v[i] * x[j];
#pragma omp parallel for simd schedule(auto) num_threads(3)
  for (int i = 0; i < n; ++i)
    u[i] = w[i][0] * w[i][1] + w[i][2];
#pragma omp parallel for if (n > 100)
  for (int i = 0; i < n; ++i)
    u[i] *= x[2];
  for (int i = 0; i < n; ++i)
    sum += u[i];
  return sum;
}

int main(void) {
  double x[N];
  for (int i = 0; i < N; ++i)
    x[i] = 0.8 + 0.4 * sin(i);
  return CHECK(f, x);
}
