// REQUIRES: blas
// RUN: %check %s -O0 -DSINGLE -llapacke %blas
// RUN: %check %s -O3 -llapacke %blas
#include "Inputs/cases.h"
#include <lapacke.h>

#define LAPACK(name) PRECISION(LAPACKE_s##name, LAPACKE_d##name)

static Real call(Real *a, Real *b, Real *) {
  const int order = now.by_rows ? LAPACK_ROW_MAJOR : LAPACK_COL_MAJOR, m = now.m, n = now.n;
  const char half = now.upper ? 'U' : 'L';
  int pivots[Lead] = {m, m, m, m};
  switch (now.routine) {
  case Potrf:
    return (Real)LAPACK(potrf)(order, half, n, a, Lead);
  case Potrs:
    return (Real)LAPACK(potrs)(order, half, m, n, a, Lead, b, Lead);
  case Getrf:
    return (Real)LAPACK(getrf)(order, m, n, a, Lead, pivots);
  default:
    return (Real)LAPACK(getrs)(order, now.turn_a ? 'T' : 'N', m, n, a, Lead, pivots, b, Lead);
  }
}

int main() { return check_routines(Potrf, Getrs, true); }
