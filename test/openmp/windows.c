// Threads sum for rows of shared shadows in memory of their own.
// REQUIRES: openmp
// RUN: %each_level %clang %level -fopenmp %s -lm -o %t && %each_team %t
// RUN: %clang -O0 -fopenmp -S -emit-llvm -o - %s | FileCheck %s
// CHECK: call void @__adpass_shadow_lock
#include "check.h"

enum { N = 96 };

// The rows are the same on each trip, or move, overlap, and reach beyond the array.
static double rows(const double *x, int n) {
  double y[N], sum = 0;
  float narrow[N];
  for (int i = 0; i < n; ++i)
    narrow[i] = i % 2 ? 0.25f : 0.5f;
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    double z = 0;
    for (int j = 0; j < i % 5 * n / 4; ++j)
      z += x[j] * narrow[(i + j) % n] / n;
    for (int j = 2; j >= 0; --j)
      z += i + 2 * j < n ? sin(x[i + 2 * j]) : 0;
    y[i] = z;
  }
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; ++i)
    sum += (i ? y[i - 1] : 1) * y[i] * (i + 1 < n ? y[i + 1] : 1) / n;
  return sum;
}

// Each thread reads what it wrote on the trip before, so it takes adjoints that are in its window.
static double own_writes(const double *x, int n) {
  double y[N], sum = 0;
#pragma omp parallel for
  for (int row = 0; row < n; row += 8) {
    y[row] = x[row];
    y[row + 1] = x[row + 1];
    for (int i = row + 2; i < row + 8; ++i)
      y[i] = sin(y[i - 2]) * x[i] + x[i - row];
  }
  for (int i = 0; i < n; ++i)
    sum += y[i];
  return sum;
}

// Windows beside scattered additions to the same shadows.
static double scattered(const double *x, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic)
  for (int i = 0; i < 2000; ++i)
    for (int j = 0; j < 4; ++j)
      sum += x[j] * x[(i * j) % n] / 2000;
  return sum;
}

// A window is less aligned than the vectors that are loaded here.
static double aligned(const double *x, int n) {
  typedef double Quad __attribute__((vector_size(32)));
  Quad quads[N / 4];
  double sum = 0;
  memcpy(quads, x, sizeof quads);
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n / 4; ++i) {
    const Quad square = quads[i] * quads[i];
    sum += square[0] + 2 * square[1] + 3 * square[2] + 4 * square[3];
  }
  return sum;
}

int main(void) {
  double x[N];
  for (int i = 0; i < N; ++i)
    x[i] = 0.5 + 0.4 * sin(i);
  return CHECK(rows, x) | CHECK(own_writes, x) | CHECK(scattered, x) | CHECK(aligned, x);
}
