// BLAS and LAPACK under their Fortran names, and LAPACKE, which is built on those.
//
// Fortran takes everything by reference, and the length of each string after the last argument.

#include "blas/Factors.h"

#define FORTRAN(Name) ADPASS_JOIN(ADPASS_JOIN(ADPASS_LETTER, Name), _)
#define LAPACKE(Name) ADPASS_JOIN(ADPASS_JOIN(LAPACKE_, ADPASS_LETTER), Name)
#define BODY(Result, Name, ...)                                                                    \
  ADPASS_API Result ADPASS_JOIN(__adpass_body_, FORTRAN(Name))(__VA_ARGS__)

namespace adpass::runtime {

using Int = const int &;
using Number = const Real &;
using Letter = const char &;
using Input = const Real *;
using Triangular = void(Letter, Letter, Letter, Letter, Int, Int, Number, Input, Int, Real *, Int,
                        size_t, size_t, size_t, size_t);
extern "C" {
Real FORTRAN(dot)(Int, Input, Int, Input, Int);
Real FORTRAN(nrm2)(Int, Input, Int);
void FORTRAN(axpy)(Int, Number, Input, Int, Real *, Int);
void FORTRAN(scal)(Int, Number, Real *, Int);
void FORTRAN(copy)(Int, Input, Int, Real *, Int);
void FORTRAN(gemv)(Letter, Int, Int, Number, Input, Int, Input, Int, Number, Real *, Int, size_t);
void FORTRAN(ger)(Int, Int, Number, Input, Int, Input, Int, Real *, Int);
void FORTRAN(gemm)(Letter, Letter, Int, Int, Int, Number, Input, Int, Input, Int, Number, Real *,
                   Int, size_t, size_t);
void FORTRAN(syrk)(Letter, Letter, Int, Int, Number, Input, Int, Number, Real *, Int, size_t,
                   size_t);
Triangular FORTRAN(trsm), FORTRAN(trmm);
void FORTRAN(potrf)(Letter, Int, Real *, Int, int *, size_t);
void FORTRAN(potrs)(Letter, Int, Int, Input, Int, Real *, Int, int *, size_t);
void FORTRAN(getrf)(Int, Int, Real *, Int, int *, int *);
void FORTRAN(getrs)(Letter, Int, Int, Input, Int, const int *, Real *, Int, int *, size_t);
}

constexpr int RowMajor = 101;

namespace {
struct Fortran : Host<Real> {
  static void axpy(int N, Real Alpha, Input X, int IncX, Real *Y, int IncY) {
    FORTRAN(axpy)(N, Alpha, X, IncX, Y, IncY);
  }
  static Real dot(int N, Input X, int IncX, Input Y, int IncY) {
    return FORTRAN(dot)(N, X, IncX, Y, IncY);
  }
  static void gemv(bool Turned, int M, int N, Real Alpha, Input A, int LdA, Input X, int IncX,
                   Real *Y, int IncY) {
    FORTRAN(gemv)("NT"[Turned], M, N, Alpha, A, LdA, X, IncX, 1, Y, IncY, 1);
  }
  static void ger(int M, int N, Real Alpha, Input X, int IncX, Input Y, int IncY, Real *A,
                  int LdA) {
    FORTRAN(ger)(M, N, Alpha, X, IncX, Y, IncY, A, LdA);
  }
  static void gemm(bool TurnA, bool TurnB, int M, int N, int K, Real Alpha, Input A, int LdA,
                   Input B, int LdB, Real *C, int LdC) {
    FORTRAN(gemm)("NT"[TurnA], "NT"[TurnB], M, N, K, Alpha, A, LdA, B, LdB, 1, C, LdC, 1, 1);
  }
  template <bool Inverse>
  static void triangular(Sides S, int M, int N, Input A, int LdA, Real *B, int LdB) {
    constexpr Triangular *Routine = Inverse ? FORTRAN(trsm) : FORTRAN(trmm);
    Routine("RL"[S.Left], "UL"[S.Low], "NT"[S.Turned], "NU"[S.Unit], M, N, 1, A, LdA, B, LdB, 1, 1,
            1, 1);
  }
};
} // namespace

static bool is(char Given, char Capital) { return (Given & ~('a' - 'A')) == Capital; }

static Matrix triangle(char Half, char Diagonal, Input A, int N, int Lead, bool ByRows = false) {
  return matrix(A, N, N, Lead, ByRows).triangle(is(Half, 'U') ? Upper : Lower, is(Diagonal, 'U'));
}

BODY(Real, dot, Int N, Input X, Int IncX, Input Y, Int IncY) {
  return rule::dot(Fortran(), vector(X, N, IncX), vector(Y, N, IncY),
                   [&] { return asWritten<FORTRAN(dot)>(nullptr, N, X, IncX, Y, IncY); });
}

BODY(Real, nrm2, Int N, Input X, Int IncX) {
  return rule::nrm2(Fortran(), vector(X, N, IncX),
                    [&] { return asWritten<FORTRAN(nrm2)>(nullptr, N, X, IncX); });
}

BODY(void, axpy, Int N, Number Alpha, Input X, Int IncX, Real *Y, Int IncY) {
  rule::axpy(Fortran(), Alpha, vector(X, N, IncX), vector(Y, N, IncY),
             [&] { asWritten<FORTRAN(axpy)>(Y, N, Alpha, X, IncX, Y, IncY); });
}

BODY(void, scal, Int N, Number Alpha, Real *X, Int IncX) {
  rule::scal(Fortran(), Alpha, vector(X, N, IncX),
             [&] { asWritten<FORTRAN(scal)>(X, N, Alpha, X, IncX); });
}

BODY(void, copy, Int N, Input X, Int IncX, Real *Y, Int IncY) {
  rule::copy(Fortran(), vector(X, N, IncX), vector(Y, N, IncY),
             [&] { asWritten<FORTRAN(copy)>(Y, N, X, IncX, Y, IncY); });
}

BODY(void, gemv, Letter Trans, Int M, Int N, Number Alpha, Input A, Int LdA, Input X, Int IncX,
     Number Beta, Real *Y, Int IncY) {
  rule::gemv(Fortran(), Alpha, matrix(A, M, N, LdA, false).transposed(!is(Trans, 'N')), X, IncX,
             Beta, Y, IncY, [&] {
               asWritten<FORTRAN(gemv)>(Y, Trans, M, N, Alpha, A, LdA, X, IncX, Beta, Y, IncY, 1);
             });
}

BODY(void, ger, Int M, Int N, Number Alpha, Input X, Int IncX, Input Y, Int IncY, Real *A,
     Int LdA) {
  rule::ger(Fortran(), Alpha, vector(X, M, IncX), vector(Y, N, IncY).transposed(),
            matrix(A, M, N, LdA, false),
            [&] { asWritten<FORTRAN(ger)>(A, M, N, Alpha, X, IncX, Y, IncY, A, LdA); });
}

BODY(void, gemm, Letter TransA, Letter TransB, Int M, Int N, Int K, Number Alpha, Input A, Int LdA,
     Input B, Int LdB, Number Beta, Real *C, Int LdC) {
  rule::gemm(Fortran(), Alpha, matrix(A, M, K, LdA, !is(TransA, 'N')),
             matrix(B, K, N, LdB, !is(TransB, 'N')), Beta, matrix(C, M, N, LdC, false), [&] {
               asWritten<FORTRAN(gemm)>(C, TransA, TransB, M, N, K, Alpha, A, LdA, B, LdB, Beta, C,
                                        LdC, 1, 1);
             });
}

BODY(void, syrk, Letter Half, Letter Trans, Int N, Int K, Number Alpha, Input A, Int LdA,
     Number Beta, Real *C, Int LdC) {
  rule::syrk(
      Fortran(), Alpha, matrix(A, N, K, LdA, !is(Trans, 'N')), Beta, triangle(Half, 'N', C, N, LdC),
      [&] { asWritten<FORTRAN(syrk)>(C, Half, Trans, N, K, Alpha, A, LdA, Beta, C, LdC, 1, 1); });
}

#define TRIANGULAR(Name)                                                                           \
  BODY(void, Name, Letter Side, Letter Half, Letter Trans, Letter Diagonal, Int M, Int N,          \
       Number Alpha, Input A, Int LdA, Real *B, Int LdB) {                                         \
    const Matrix Stored = triangle(Half, Diagonal, A, is(Side, 'L') ? M : N, LdA);                 \
    rule::Name(Fortran(), is(Side, 'L'), Alpha, Stored.transposed(!is(Trans, 'N')),                \
               matrix(B, M, N, LdB, false), [&] {                                                  \
                 asWritten<FORTRAN(Name)>(B, Side, Half, Trans, Diagonal, M, N, Alpha, A, LdA, B,  \
                                          LdB, 1, 1, 1, 1);                                        \
               });                                                                                 \
  }
TRIANGULAR(trsm)
TRIANGULAR(trmm)

BODY(void, potrf, Letter Half, Int N, Real *A, Int LdA, int *Info) {
  primal::call<FORTRAN(potrf)>(A, Info, nullptr, Half, N, A, LdA, Info, 1);
  if (*Info == 0)
    rule::potrf(Fortran(), triangle(Half, 'N', A, N, LdA));
}

BODY(void, potrs, Letter Half, Int N, Int Cols, Input A, Int LdA, Real *B, Int LdB, int *Info) {
  rule::potrs(Fortran(), triangle(Half, 'N', A, N, LdA), matrix(B, N, Cols, LdB, false));
  primal::call<FORTRAN(potrs)>(B, Info, nullptr, Half, N, Cols, A, LdA, B, LdB, Info, 1);
}

BODY(void, getrf, Int M, Int N, Real *A, Int LdA, int *Pivots, int *Info) {
  primal::call<FORTRAN(getrf)>(A, Pivots, Info, M, N, A, LdA, Pivots, Info);
  if (*Info >= 0)
    rule::getrf(Fortran(), matrix(A, M, N, LdA, false), Pivots);
}

BODY(void, getrs, Letter Trans, Int N, Int Cols, Input A, Int LdA, const int *Pivots, Real *B,
     Int LdB, int *Info) {
  rule::getrs(Fortran(), !is(Trans, 'N'), matrix(A, N, N, LdA, false), Pivots,
              matrix(B, N, Cols, LdB, false));
  primal::call<FORTRAN(getrs)>(B, Info, nullptr, Trans, N, Cols, A, LdA, Pivots, B, LdB, Info, 1);
}

ADPASS_BODY(int, LAPACKE(potrf), int Order, char Half, int N, Real *A, int LdA) {
  const int Info = asWritten<LAPACKE(potrf)>(A, Order, Half, N, A, LdA);
  if (Info == 0)
    rule::potrf(Fortran(), triangle(Half, 'N', A, N, LdA, Order == RowMajor));
  return Info;
}

ADPASS_BODY(int, LAPACKE(potrs), int Order, char Half, int N, int Cols, Input A, int LdA, Real *B,
            int LdB) {
  rule::potrs(Fortran(), triangle(Half, 'N', A, N, LdA, Order == RowMajor),
              matrix(B, N, Cols, LdB, Order == RowMajor));
  return asWritten<LAPACKE(potrs)>(B, Order, Half, N, Cols, A, LdA, B, LdB);
}

ADPASS_BODY(int, LAPACKE(getrf), int Order, int M, int N, Real *A, int LdA, int *Pivots) {
  const int Info = primal::call<LAPACKE(getrf)>(A, Pivots, nullptr, Order, M, N, A, LdA, Pivots);
  if (Info >= 0)
    rule::getrf(Fortran(), matrix(A, M, N, LdA, Order == RowMajor), Pivots);
  return Info;
}

ADPASS_BODY(int, LAPACKE(getrs), int Order, char Trans, int N, int Cols, Input A, int LdA,
            const int *Pivots, Real *B, int LdB) {
  rule::getrs(Fortran(), !is(Trans, 'N'), matrix(A, N, N, LdA, Order == RowMajor), Pivots,
              matrix(B, N, Cols, LdB, Order == RowMajor));
  return asWritten<LAPACKE(getrs)>(B, Order, Trans, N, Cols, A, LdA, Pivots, B, LdB);
}

} // namespace adpass::runtime
