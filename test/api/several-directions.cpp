// ad_width gives each direction its shadows and its results, from one run of the primal.
// RUN: %check %s
#include "expect.h"
#include <array>
template <class Result, class... Args> Result __autodiff(void *, Args...);
template <class Result, class... Args> Result __fwddiff(void *, Args...);
extern int ad_dupnoneedv;

struct Pair {
  float a, b;
};
static int runs;

static double area(double w, double h) { return ++runs, w * w * h; }
static Pair rotate(Pair p) { return {-p.b, p.a * p.b}; }
static long double power(long double x, int n) { return n ? x * power(x, n - 1) : 1; }
static void map(const double *x, double *y) { y[0] = x[0] * x[1], y[1] = x[0] - x[1] * x[1]; }

// The first row of the Jacobian, from a request that has a width of its own.
static void row(const double *x, double *r) {
  double y[2], dx[2][2] = {{1, 0}, {0, 1}}, dy[2][2];
  __fwddiff<void>((void *)map, ad_width, 2, x, dx[0], dx[1], y, dy[0], dy[1]);
  r[0] = dy[0][0], r[1] = dy[1][0];
}

int main(int count, char **) {
  using Five = std::array<double, 5>;
  const auto t = __fwddiff<std::array<double, 3>>((void *)area, ad_width, 3, 2.0, 1.0, 0.0, 1.0,
                                                  5.0, 0.0, 1.0, -1.0);
  EXPECT(t[0], 20);
  EXPECT(t[1], 4);
  EXPECT(t[2], 16);
  const Five g = __autodiff<Five>((void *)area, ad_primal_return, ad_width, 2, 2.0, 5.0, 1.0, 10.0);
  for (int i = 0; i < 5; ++i)
    EXPECT(g[i], (Five{20, 20, 200, 4, 40})[i]);
  EXPECT(runs, 2);

  const auto pairs = __fwddiff<std::array<Pair, 2>>((void *)rotate, ad_width, 2, Pair{2, 3},
                                                    Pair{1, 0}, Pair{0, 1});
  EXPECT(pairs[0].b, 3);
  EXPECT(pairs[1].a, -1);
  const auto wide = __autodiff<std::array<long double, 2>>((void *)power, ad_width, 2, 2.0L,
                                                           count + 2, 1.0L, -1.0L);
  EXPECT(wide[0], 12);
  EXPECT(wide[1], -12);

  // The stride may be negative, and need not be known until run time.
  double x[2] = {3, 5}, y[2], rows[2][2] = {}, seeds[2][2] = {{1, 0}, {0, 1}};
  __autodiff<void>((void *)map, ad_width, 2, ad_dupv, -16 * count, x, rows[1], ad_dupnoneedv,
                   sizeof y, y, seeds[0]);
  EXPECT(rows[1][0], 5);
  EXPECT(rows[0][1], -10);

  double r[2], dr[2] = {1, 10}, dx[2] = {};
  __autodiff<void>((void *)row, x, dx, r, dr);
  EXPECT(dx[0], 10);
  EXPECT(dx[1], 1);
  return failures;
}
