// Snapshots, interchanged nests, gathered stencils and skipped loops give the same derivatives,
// also where arrays overlap, where a loop is empty, and past the end of a tile.
//
// RUN: %check %s -DONLY_REVERSE
// RUN: %check %s -O2 -DNESTED
#include "check.h"

static double product(const double *x, int n) {
  const int rows = n / 5, columns = 130 * n / 10;
  double b[4 * 260], c[260], total = 0;
  for (int i = 0; i < rows * columns; ++i)
    b[i] = x[i % n] * (1 + 0.001 * i);
  for (int j = 0; j < columns; ++j) {
    double sum = x[0];
    for (int k = 0; k < rows; ++k)
      sum += x[k + 1] * b[k * columns + j];
    c[j] = sum;
    total += 0.01 * j * sum;
  }
  return 0.01 * total + sin(c[3]) * c[columns - 1];
}

static void multiply(const double *a, const double *b, double *c, int rows, int columns) {
  for (int j = 0; j < columns; ++j) {
    double sum = c[j];
    for (int k = 0; k < rows; ++k)
      sum += a[k] * b[k * columns + j];
    c[j] = 0.5 * sum;
  }
}

static double overlapping_products(const double *x, int n) {
  double m[64];
  for (int i = 0; i < 2 * n; ++i)
    m[i] = x[i % n];
  multiply(x, x, m, 2, n / 2);
  multiply(x, x, m + 1, n / 30, n / 2);
  multiply(m + n, m, m + 3, n / 10, n / 2);
  return m[0] * m[4] + m[n / 2 + 1];
}

static void diffuse(const double *u, double *next, int n) {
  for (int i = 2; i < n - 1; ++i)
    next[i] = u[i] + 0.1 * (u[i - 2] * u[i + 1] - u[i] * u[i - 1]);
}

static double stencils(const double *x, int n) {
  double a[64], b[64], *u = a, *v = b;
  for (int i = 0; i < n; ++i)
    a[i] = b[i] = x[i];
  for (int step = 0; step < n / 4; ++step) {
    double *old = u;
    diffuse(u, v, n - 4 * step);
    u = v, v = old;
  }
  diffuse(a, b, n);
  diffuse(b, a + n / 20 - 1, n);
  diffuse(a, a + n / 20, n - 1);
  double sum = 0;
  for (int i = 0; i < n - 1; ++i)
    sum += (a[i + 1] - a[i]) * b[i] * x[i] * x[i + 1];
  return sum;
}

struct Particle {
  double x, y;
  long tag;
};

static double reread(const double *x, int n) {
  struct Particle p[32];
  double v[32], sum = 0;
  for (int round = 0; round < n / 8; ++round) {
    for (int i = 0; i < n; ++i) {
      v[i] = x[i] + 0.01 * sum;
      p[i] = (struct Particle){x[i], v[i] * v[i], i};
    }
    for (int i = 0; i < n - 19 * round; ++i) {
      for (int j = 0; j < i; ++j)
        sum += 0.01 * v[j] * x[i];
      for (int j = i + 1; j < n; ++j)
        sum += 0.01 * v[j] * v[j] * x[i];
      for (int j = 0; j < n - 20 * round; ++j)
        sum += 0.01 * p[j].x * p[j].y * x[i];
      for (int j = n - 1; j >= 0; --j)
        sum += 0.01 * v[j] * x[j] * i;
    }
  }
  return sum;
}

static double nearest(const double *x, int n) {
  double best = INFINITY;
  for (int c = 0; c < n / 4; ++c) {
    double distance = 0;
    for (int j = 0; j < n / 5; ++j)
      distance += (x[4 * c + j] - 0.1 * j) * (x[4 * c + j] - x[n - 1]);
    best = distance < best ? distance : best;
  }
  return best;
}

static double triple(const double *a, const double *b, const double *c, int n) {
  double sum = 0;
  for (int round = 0; round < n / 8; ++round)
    for (int i = 0; i < n; ++i)
      sum += a[i] * b[i] * c[i] * (round + 1);
  return sum;
}

static double power(double x, int n) { return n ? x * power(x, n - 1) : 1; }

static double overlapping_rows_and_recursion(const double *x, int n) {
  double sum = triple(x, x + n / 20, x, n - 1);
  for (int i = 0; i < n; ++i)
    sum += sin(power(x[i], i % 5));
  return sum;
}

int main(void) {
  double x[20];
  for (int i = 0; i < 20; ++i)
    x[i] = 0.5 + 0.4 * sin(3.0 * i);
  return CHECK(product, x) | CHECK(overlapping_products, x) | CHECK(stencils, x) |
         CHECK(reread, x) | CHECK(nearest, x) | CHECK(overlapping_rows_and_recursion, x);
}
