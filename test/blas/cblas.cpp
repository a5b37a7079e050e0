// REQUIRES: blas
// RUN: %check %s -O0 -DSINGLE %blas
// RUN: %check %s -O2 %blas
// RUN: %check %s -O0 -DNESTED %blas
#include "Inputs/cases.h"
#include <cblas.h>

#define BLAS(name) PRECISION(cblas_s##name, cblas_d##name)

static Real call(Real *a, Real *b, Real *c) {
  const auto [routine, m, n, k, incx, incy, by_rows, turn_a, turn_b, upper, unit, right] = now;
  const Real alpha = c[Each], beta = c[Each + 1];
  const auto order = by_rows ? CblasRowMajor : CblasColMajor;
  const auto ta = turn_a ? CblasTrans : CblasNoTrans,
             tb = turn_b ? CblasConjTrans : CblasConjNoTrans;
  const auto half = upper ? CblasUpper : CblasLower;
  switch (routine) {
  case Dot:
    return BLAS(dot)(n, a, incx, b, incy);
  case Nrm2:
    return BLAS(nrm2)(n, a, incx);
  case Axpy:
    return BLAS(axpy)(n, alpha, a, incx, b, incy), 0;
  case Scal:
    return BLAS(scal)(n, alpha, a, incx), 0;
  case Copy:
    return BLAS(copy)(n, a, incx, b, incy), 0;
  case Gemv:
    return BLAS(gemv)(order, ta, m, n, alpha, a, Lead, b, incx, beta, c, incy), 0;
  case Ger:
    return BLAS(ger)(order, m, n, alpha, a, incx, b, incy, c, Lead), 0;
  case Gemm:
    return BLAS(gemm)(order, ta, tb, m, n, k, alpha, a, Lead, b, Lead, beta, c, Lead), 0;
  case Syrk:
    return BLAS(syrk)(order, half, ta, n, k, alpha, a, Lead, beta, c, Lead), 0;
  default:
    BLAS(trsm)(order, right ? CblasRight : CblasLeft, half, ta, unit ? CblasUnit : CblasNonUnit, m,
               n, alpha, a, Lead, b, Lead);
    return 0;
  }
}

int main() { return check_routines(Dot, Trsm, true); }
