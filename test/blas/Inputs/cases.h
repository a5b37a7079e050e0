// Checks each BLAS routine in every layout, transpose, stride and shape.
//
// The test that includes this says how its interface spells a call, and where the memory lies. All
// of the memory is active and all of it is in the result, so a stray derivative is seen too.
#pragma once

#ifdef SINGLE
#define CHECK_STEP 4e-2
#define CHECK_TOLERANCE 4e-3
using Real = float;
#define PRECISION(single, twice) single
#else
using Real = double;
#define PRECISION(single, twice) twice
#endif
#include "check.h"
#include <initializer_list>

enum Routine {
  Dot,
  Nrm2,
  Axpy,
  Scal,
  Copy,
  Gemv,
  Ger,
  Gemm,
  Syrk,
  Trsm,
  Potrf,
  Potrs,
  Getrf,
  Getrs
};
enum { Lead = 4, Each = Lead * Lead, Inputs = 3 * Each + 2 };

static struct {
  Routine routine;
  int m, n, k, incx, incy;
  bool by_rows, turn_a, turn_b, upper, unit, right;
} now;

// Makes the call that `now` describes. The two factors follow c.
static Real call(Real *a, Real *b, Real *c);

static double start(int i) { return 0.7 * sin(1.0 + 2.3 * i * i); }

#ifdef DIRECTIONS
// Where a call is slow, there are only that many variables, and each moves all of the inputs.
enum { Variables = DIRECTIONS };
static double moved(const double *x, int i) {
  double by = 0;
  for (int j = 0; j < Variables; ++j)
    by += 0.5 * cos(1.0 + 1.7 * i * (i + j) + j) * x[j];
  return by;
}
#else
enum { Variables = Inputs };
static double moved(const double *x, int i) { return x[i]; }
#endif

static double f(const double *x, int) {
  Real w[Inputs];
  for (int i = 0; i < Inputs; ++i)
    w[i] = (Real)(start(i) + moved(x, i));
  // A large diagonal makes triangles well conditioned. Large entries off it make getrf swap rows.
  for (int i = 0; i < Lead; ++i)
    w[i * Lead + (now.routine == Getrf ? (i + 1) % 3 : i)] += (Real)(3 + i);
  double sum = call(w, w + Each, w + 2 * Each);
  for (int i = 0; i < Inputs; ++i)
    sum += sin(0.3 * w[i] + i);
  return sum;
}

static void check_now(unsigned choices) {
  bool *flags[] = {&now.by_rows, &now.turn_a, &now.turn_b, &now.upper, &now.unit, &now.right};
  for (unsigned chosen = 0; chosen < 64; ++chosen) {
    if (chosen & ~choices)
      continue;
    for (int bit = 0; bit < 6; ++bit)
      *flags[bit] = chosen >> bit & 1;
    const double x[Variables] = {};
    const int before = failures;
    CHECK(f, x);
    if (failures != before)
      printf("in routine %d, sizes %d %d %d, steps %d %d, flags %#o\n", now.routine, now.m, now.n,
             now.k, now.incx, now.incy, chosen);
  }
}

static int check_routines(Routine first, Routine last, bool has_rows, bool has_zero_steps = true) {
  const unsigned flags[] = {0, 0, 0, 0, 0, 03, 01, 07, 013, 073, 011, 011, 01, 03};
  const int shapes[][3] = {{3, 2, 4}, {2, 4, 1}, {1, 3, 2}, {3, 1, 3},
                           {1, 1, 2}, {2, 2, 0}, {2, 0, 2}};
  const int steps[][2] = {{1, 1}, {2, -3}, {-1, 2}, {0, 1}, {2, 0}};
  for (int routine = first; routine <= last; ++routine)
    for (const auto &shape : shapes)
      for (const auto &step : steps) {
        const bool has_zero = !step[0] || !step[1];
        if ((routine > Ger && &step != steps) ||
            (has_zero && (routine > Copy || routine == Nrm2 || !has_zero_steps)))
          continue;
        now = {(Routine)routine, shape[0], shape[1], shape[2], step[0], step[1]};
        check_now(flags[routine] & ~(unsigned)!has_rows);
      }
  return failures != 0;
}
