// The derivatives of LAPACK's factorisations, and of solving with them.
#pragma once

#include "blas/Rules.h"

namespace adpass::runtime::rule {

template <class Library> Matrix allocateSquare(Library L, int N) {
  const Matrix Square = matrix(L.allocate(static_cast<size_t>(N) * N), N, N, N, false);
  clear(L, Square);
  return Square;
}

template <class Library> void addPart(Library L, Matrix Y, Matrix X, Part Which, bool Strict) {
  state<Add>(L, Y.triangle(Which, Strict).stored(), X.triangle(Which, Strict).stored(), {}, 1);
}

inline void permute(Matrix A, const int *Pivots, int Count, bool Undo) {
  reorder::rows(Stated, nullptr, A.Data, nullptr, Pivots, Count, A.Size, A.Step, Undo);
}

/// From A = C C' follows dC = C T, where T is the lower triangle of C^-1 dA C'^-1 with half of its
/// diagonal. This comes after a primal that has succeeded.
template <class Library> void potrf(Library L, Matrix Factor) {
  const Matrix C = Factor.transposed(Factor.Shape.Stored == Upper);
  const Matrix T = allocateSquare(L, C.Size.Rows);
  addPart(L, T, C, Lower, false);
  addPart(L, T.transposed(), C, Lower, true);
  state<Divide>(L, T, {}, C, 1);
  state<Divide>(L, T.transposed(), {}, C, 1);
  clear(L, T.triangle(Upper, true).stored());
  state<Scale>(L, T.diagonal(), {}, {}, 0.5);
  state<Multiply>(L, T, {}, C, 1);
  clear(L, C);
  addPart(L, C, T, Lower, false);
  L.release(T.Data);
}

/// From P A = L U and F = L^-1 P dA U^-1 follow dL = L below(F) and dU = upper(F) U. The rest of a
/// matrix that isn't square is a triangular solve. This comes after the primal.
template <class Library> void getrf(Library L, Matrix A, const int *Pivots) {
  const int K = A.Size.Rows < A.Size.Cols ? A.Size.Rows : A.Size.Cols;
  const Matrix F = A.block({0, K}, {0, K}), T = allocateSquare(L, K);
  const Matrix Low = F.triangle(Lower, true), Up = F.triangle(Upper).transposed();
  permute(A, Pivots, K, false);
  state<Divide>(L, F, {}, Low, 1);
  state<Divide>(L, F.transposed(), {}, Up, 1);
  addPart(L, T, F, Upper, false);
  clear(L, F.triangle(Upper));
  state<Multiply>(L, F, {}, Low, 1);
  state<Multiply>(L, T.transposed(), {}, Up, 1);
  addPart(L, F, T, Upper, false);
  L.release(T.Data);
  const Matrix Right = A.block({0, K}, {K, A.Size.Cols - K});
  const Matrix Below = A.block({K, A.Size.Rows - K}, {0, K}).transposed();
  divide(L, Low, Right, Right);
  divide(L, Up, Below, Below);
}

template <class Library> void setToPermuted(Library L, Matrix To, Matrix From, const int *Pivots) {
  L.clear(To.Data, To.count());
  add(L, To, From, 1);
  swapRows(To, Pivots, Pivots ? To.Size.Rows : 0, false);
}

/// B = Second^-1 First^-1 P B. The primal shows no value between the two, so the rule solves again
/// where the factors are active. This comes before the primal.
template <class Library>
void divideTwice(Library L, Matrix First, Matrix Second, Matrix B, const int *Pivots) {
  if (B.isEmpty() || !B.hasRoom() || !First.hasRoom())
    return;
  permute(B, Pivots, Pivots ? B.Size.Rows : 0, false);
  if (!query::isActive(First.Data)) {
    state<Divide>(L, B, {}, First, 1);
    state<Divide>(L, B, {}, Second, 1);
    return;
  }
  const Matrix X = B.denseAt(L.allocate(B.count()));
  asWritten<setToPermuted<Library>>(X.Data, L, X, B, Pivots);
  asWritten<applyTriangle<true, Library>>(X.Data, L, First, X);
  divide(L, First, X, B);
  asWritten<applyTriangle<true, Library>>(X.Data, L, Second, X);
  divide(L, Second, X, B);
  L.release(X.Data);
}

template <class Library> void potrs(Library L, Matrix Factor, Matrix B) {
  const Matrix C = Factor.transposed(Factor.Shape.Stored == Upper);
  divideTwice(L, C, C.transposed(), B, nullptr);
}

template <class Library> void getrs(Library L, bool Turned, Matrix A, const int *Pivots, Matrix B) {
  A = A.transposed(Turned);
  divideTwice(L, A.triangle(Lower, !Turned), A.triangle(Upper, Turned), B,
              Turned ? nullptr : Pivots);
  permute(B, Pivots, Turned && B.hasRoom() && A.hasRoom() ? B.Size.Rows : 0, true);
}

} // namespace adpass::runtime::rule
