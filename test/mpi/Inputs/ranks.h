// Checks a function that all ranks run together, with check.h.
//
// Every rank has all the inputs, and the result is the sum of what the ranks return. So a
// derivative is the sum of those that the ranks get.
#pragma once
#include "check.h"
#include <mpi.h>

enum { INPUTS = 8, MAX_RANKS = 4 };
static int rank, ranks;

static double total(double own) {
  double sum;
  MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

// Numbers that differ from rank to rank, and a result that depends on each differently.
static void fill(double *a, int count, const double *x) {
  for (int i = 0; i < count; ++i)
    a[i] = sin(x[i % INPUTS] * (rank + 1) + i) * x[(i + rank + 1) % INPUTS];
}

static double weigh(const double *a, int count) {
  double sum = 0;
  for (int i = 0; i < count; ++i)
    sum += sin(a[i] * (1 + 0.3 * rank) + i);
  return sum;
}

#define CHECK_RANKS(f)                                                                             \
  do {                                                                                             \
    const double x[INPUTS] = {0.3, 0.9, -0.4, 0.7, 1.1, -0.8, 0.5, 0.2};                           \
    double gradient[INPUTS] = {0}, wide[2][INPUTS] = {{0}};                                        \
    AUTODIFF(f, ad_dup, x, gradient, ad_const, INPUTS);                                            \
    AUTODIFF(f, ad_width, 2, ad_dup, x, wide[0], wide[1], ad_const, INPUTS, 2.0, -3.0);            \
    for (int i = 0; i < INPUTS; ++i) {                                                             \
      double seed[INPUTS] = {0};                                                                   \
      seed[i] = 1;                                                                                 \
      const double want = total(difference(f, x, INPUTS, i, CHECK_STEP));                          \
      expect(#f " in reverse", i, total(gradient[i]), want);                                       \
      expect(#f " with two seeds", i, total(wide[0][i] + 2 * wide[1][i]) / -4, want);              \
      expect(#f " forward", i, total(FWDDIFF(f, ad_dup, x, seed, ad_const, INPUTS)), want);        \
    }                                                                                              \
  } while (0)

static void start(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
}

static int finish(void) { return MPI_Finalize() || failures; }
