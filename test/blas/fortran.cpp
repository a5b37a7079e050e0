// These declarations leave out the lengths of strings, as most programs' do.
// REQUIRES: blas
// RUN: %check %s -O1 -DSINGLE %blas
// RUN: %check %s -O0 -DNESTED %blas
#include "Inputs/cases.h"

#define BLAS(name) PRECISION(s##name##_, d##name##_)
using I = const int *;
using R = const Real *;
using C = const char *;
extern "C" {
Real BLAS(dot)(I, R, I, R, I);
Real BLAS(nrm2)(I, R, I);
void BLAS(axpy)(I, R, R, I, Real *, I);
void BLAS(scal)(I, R, Real *, I);
int BLAS(copy)(I, R, I, Real *, I);
void BLAS(gemv)(C, I, I, R, R, I, R, I, R, Real *, I);
void BLAS(ger)(I, I, R, R, I, R, I, Real *, I);
int BLAS(gemm)(C, C, I, I, I, R, R, I, R, I, R, Real *, I);
void BLAS(syrk)(C, C, I, I, R, R, I, R, Real *, I);
void BLAS(trsm)(C, C, C, C, I, I, R, R, I, Real *, I);
void BLAS(potrf)(C, I, Real *, I, int *, size_t);
void BLAS(potrs)(C, I, I, R, I, Real *, I, int *);
void BLAS(getrf)(I, I, Real *, I, int *, int *);
void BLAS(getrs)(C, I, I, R, I, I, Real *, I, int *);
}

static Real call(Real *a, Real *b, Real *c) {
  const auto [routine, m, n, k, incx, incy, by_rows, turn_a, turn_b, upper, unit, right] = now;
  const Real *alpha = c + Each, *beta = alpha + 1;
  const char *ta = turn_a ? "T" : "n", *tb = turn_b ? "c" : "N", *half = upper ? "Upper" : "l";
  const int ld = Lead;
  int info = 0, pivots[Lead] = {m, m, m, m};
  switch (routine) {
  case Dot:
    return BLAS(dot)(&n, a, &incx, b, &incy);
  case Nrm2:
    return BLAS(nrm2)(&n, a, &incx);
  case Axpy:
    return BLAS(axpy)(&n, alpha, a, &incx, b, &incy), 0;
  case Scal:
    return BLAS(scal)(&n, alpha, a, &incx), 0;
  case Copy:
    return BLAS(copy)(&n, a, &incx, b, &incy), 0;
  case Gemv:
    return BLAS(gemv)(ta, &m, &n, alpha, a, &ld, b, &incx, beta, c, &incy), 0;
  case Ger:
    return BLAS(ger)(&m, &n, alpha, a, &incx, b, &incy, c, &ld), 0;
  case Gemm:
    return BLAS(gemm)(ta, tb, &m, &n, &k, alpha, a, &ld, b, &ld, beta, c, &ld), 0;
  case Syrk:
    return BLAS(syrk)(half, ta, &n, &k, alpha, a, &ld, beta, c, &ld), 0;
  case Trsm:
    return BLAS(trsm)(right ? "R" : "L", half, ta, unit ? "U" : "N", &m, &n, alpha, a, &ld, b, &ld),
           0;
  case Potrf:
    return BLAS(potrf)(half, &n, a, &ld, &info, 1), 0;
  case Potrs:
    return BLAS(potrs)(half, &m, &n, a, &ld, b, &ld, &info), 0;
  case Getrf:
    return BLAS(getrf)(&m, &n, a, &ld, pivots, &info), 0;
  default:
    return BLAS(getrs)(ta, &m, &n, a, &ld, pivots, b, &ld, &info), 0;
  }
}

int main() { return check_routines(Dot, Getrs, false); }
