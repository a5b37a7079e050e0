// BLAS under its C names.

#include "blas/Rules.h"

#define CBLAS(Name) ADPASS_JOIN(ADPASS_JOIN(cblas_, ADPASS_LETTER), Name)

namespace adpass::runtime {

using Triangular = void(int, int, int, int, int, int, int, Real, const Real *, int, Real *, int);
extern "C" {
void CBLAS(axpy)(int, Real, const Real *, int, Real *, int);
Real CBLAS(dot)(int, const Real *, int, const Real *, int);
void CBLAS(gemv)(int, int, int, int, Real, const Real *, int, const Real *, int, Real, Real *, int);
void CBLAS(ger)(int, int, int, Real, const Real *, int, const Real *, int, Real *, int);
void CBLAS(gemm)(int, int, int, int, int, int, Real, const Real *, int, const Real *, int, Real,
                 Real *, int);
Triangular CBLAS(trsm), CBLAS(trmm);
}

// Each choice has a second value, which is one more.
constexpr int RowMajor = 101, ColMajor = 102, NoTrans = 111, UpperHalf = 121, NonUnit = 131,
              LeftSide = 141;

namespace {
struct Cblas : Host<Real> {
  static void axpy(int N, Real Alpha, const Real *X, int IncX, Real *Y, int IncY) {
    CBLAS(axpy)(N, Alpha, X, IncX, Y, IncY);
  }
  static Real dot(int N, const Real *X, int IncX, const Real *Y, int IncY) {
    return CBLAS(dot)(N, X, IncX, Y, IncY);
  }
  static void gemv(bool Turned, int M, int N, Real Alpha, const Real *A, int LdA, const Real *X,
                   int IncX, Real *Y, int IncY) {
    CBLAS(gemv)(ColMajor, NoTrans + Turned, M, N, Alpha, A, LdA, X, IncX, 1, Y, IncY);
  }
  static void ger(int M, int N, Real Alpha, const Real *X, int IncX, const Real *Y, int IncY,
                  Real *A, int LdA) {
    CBLAS(ger)(ColMajor, M, N, Alpha, X, IncX, Y, IncY, A, LdA);
  }
  static void gemm(bool TurnA, bool TurnB, int M, int N, int K, Real Alpha, const Real *A, int LdA,
                   const Real *B, int LdB, Real *C, int LdC) {
    CBLAS(gemm)(ColMajor, NoTrans + TurnA, NoTrans + TurnB, M, N, K, Alpha, A, LdA, B, LdB, 1, C,
                LdC);
  }
  template <bool Inverse>
  static void triangular(Sides S, int M, int N, const Real *A, int LdA, Real *B, int LdB) {
    constexpr Triangular *Routine = Inverse ? CBLAS(trsm) : CBLAS(trmm);
    Routine(ColMajor, LeftSide + !S.Left, UpperHalf + S.Low, NoTrans + S.Turned, NonUnit + S.Unit,
            M, N, 1, A, LdA, B, LdB);
  }
};
} // namespace

/// OpenBLAS has a fourth value, which only conjugates.
static bool transposes(int Trans) { return Trans == NoTrans + 1 || Trans == NoTrans + 2; }

/// A matrix that has those \p Rows and \p Cols once \p Trans has been applied.
static Matrix operand(int Order, int Trans, const Real *A, int Rows, int Cols, int Lead) {
  return matrix(A, Rows, Cols, Lead, (Order == RowMajor) != transposes(Trans));
}

static Matrix triangle(int Order, int Half, int Diagonal, const Real *A, int N, int Lead) {
  return operand(Order, NoTrans, A, N, N, Lead)
      .triangle(Half == UpperHalf ? Upper : Lower, Diagonal != NonUnit);
}

ADPASS_BODY(Real, CBLAS(dot), int N, const Real *X, int IncX, const Real *Y, int IncY) {
  return rule::dot(Cblas(), vector(X, N, IncX), vector(Y, N, IncY),
                   [&] { return asWritten<CBLAS(dot)>(nullptr, N, X, IncX, Y, IncY); });
}

ADPASS_BODY(Real, CBLAS(nrm2), int N, const Real *X, int IncX) {
  return rule::nrm2(Cblas(), vector(X, N, IncX),
                    [&] { return asWritten<CBLAS(nrm2)>(nullptr, N, X, IncX); });
}

ADPASS_BODY(void, CBLAS(axpy), int N, Real Alpha, const Real *X, int IncX, Real *Y, int IncY) {
  rule::axpy(Cblas(), Alpha, vector(X, N, IncX), vector(Y, N, IncY),
             [&] { asWritten<CBLAS(axpy)>(Y, N, Alpha, X, IncX, Y, IncY); });
}

ADPASS_BODY(void, CBLAS(scal), int N, Real Alpha, Real *X, int IncX) {
  rule::scal(Cblas(), Alpha, vector(X, N, IncX),
             [&] { asWritten<CBLAS(scal)>(X, N, Alpha, X, IncX); });
}

ADPASS_BODY(void, CBLAS(copy), int N, const Real *X, int IncX, Real *Y, int IncY) {
  rule::copy(Cblas(), vector(X, N, IncX), vector(Y, N, IncY),
             [&] { asWritten<CBLAS(copy)>(Y, N, X, IncX, Y, IncY); });
}

ADPASS_BODY(void, CBLAS(gemv), int Order, int Trans, int M, int N, Real Alpha, const Real *A,
            int LdA, const Real *X, int IncX, Real Beta, Real *Y, int IncY) {
  rule::gemv(Cblas(), Alpha, operand(Order, NoTrans, A, M, N, LdA).transposed(transposes(Trans)), X,
             IncX, Beta, Y, IncY, [&] {
               asWritten<CBLAS(gemv)>(Y, Order, Trans, M, N, Alpha, A, LdA, X, IncX, Beta, Y, IncY);
             });
}

ADPASS_BODY(void, CBLAS(ger), int Order, int M, int N, Real Alpha, const Real *X, int IncX,
            const Real *Y, int IncY, Real *A, int LdA) {
  rule::ger(Cblas(), Alpha, vector(X, M, IncX), vector(Y, N, IncY).transposed(),
            operand(Order, NoTrans, A, M, N, LdA),
            [&] { asWritten<CBLAS(ger)>(A, Order, M, N, Alpha, X, IncX, Y, IncY, A, LdA); });
}

ADPASS_BODY(void, CBLAS(gemm), int Order, int TransA, int TransB, int M, int N, int K, Real Alpha,
            const Real *A, int LdA, const Real *B, int LdB, Real Beta, Real *C, int LdC) {
  rule::gemm(Cblas(), Alpha, operand(Order, TransA, A, M, K, LdA),
             operand(Order, TransB, B, K, N, LdB), Beta, operand(Order, NoTrans, C, M, N, LdC),
             [&] {
               asWritten<CBLAS(gemm)>(C, Order, TransA, TransB, M, N, K, Alpha, A, LdA, B, LdB,
                                      Beta, C, LdC);
             });
}

ADPASS_BODY(void, CBLAS(syrk), int Order, int Half, int Trans, int N, int K, Real Alpha,
            const Real *A, int LdA, Real Beta, Real *C, int LdC) {
  rule::syrk(Cblas(), Alpha, operand(Order, Trans, A, N, K, LdA), Beta,
             triangle(Order, Half, NonUnit, C, N, LdC), [&] {
               asWritten<CBLAS(syrk)>(C, Order, Half, Trans, N, K, Alpha, A, LdA, Beta, C, LdC);
             });
}

#define TRIANGULAR(Name)                                                                           \
  ADPASS_BODY(void, CBLAS(Name), int Order, int Side, int Half, int Trans, int Diagonal, int M,    \
              int N, Real Alpha, const Real *A, int LdA, Real *B, int LdB) {                       \
    const Matrix Stored = triangle(Order, Half, Diagonal, A, Side == LeftSide ? M : N, LdA);       \
    rule::Name(Cblas(), Side == LeftSide, Alpha, Stored.transposed(transposes(Trans)),             \
               operand(Order, NoTrans, B, M, N, LdB), [&] {                                        \
                 asWritten<CBLAS(Name)>(B, Order, Side, Half, Trans, Diagonal, M, N, Alpha, A,     \
                                        LdA, B, LdB);                                              \
               });                                                                                 \
  }
TRIANGULAR(trsm)
TRIANGULAR(trmm)

} // namespace adpass::runtime
