// The derivatives of BLAS, for all of its interfaces. Each rule calls \p Primal once.
//
// A map that needs an output's old value comes before the primal. The others come after it, so that
// its writes can't be mistaken for overwriting their coefficients, which would then be copied.
#pragma once

#include "blas/Maps.h"

namespace adpass::runtime::rule {

/// Y = Factor Y.
template <class Library> void scale(Library L, Matrix Y, Real Factor) {
  state<Scale>(L, Y, {}, {}, Factor);
  if (query::isActive(&Factor))
    state<AddMultiple>(L, Y, scalar(Factor), Y, 1);
}

template <class Library> void clear(Library L, Matrix Y) { state<Scale>(L, Y, {}, {}, 0); }

template <class Library, class Call> Real dot(Library L, Matrix X, Matrix Y, Call Primal) {
  Real Sum = Primal();
  state<AddInner>(L, scalar(Sum), X, Y, 1);
  state<AddInner>(L, scalar(Sum), Y, X, 1);
  return Sum;
}

template <class Library, class Call> Real nrm2(Library L, Matrix X, Call Primal) {
  Real Norm = Primal();
  if (Norm != 0)
    state<AddInner>(L, scalar(Norm), X, X, 1 / Norm);
  return Norm;
}

template <class Library, class Call>
void axpy(Library L, Real Alpha, Matrix X, Matrix Y, Call Primal) {
  state<Add>(L, Y, X, {}, Alpha);
  if (query::isActive(&Alpha))
    state<AddMultiple>(L, Y, scalar(Alpha), X, 1);
  Primal();
}

template <class Library, class Call> void scal(Library L, Real Alpha, Matrix X, Call Primal) {
  if (X.Step.Row > 0)
    scale(L, X, Alpha);
  Primal();
}

template <class Library, class Call> void copy(Library L, Matrix X, Matrix Y, Call Primal) {
  Primal();
  if (Y.Size.Rows <= 0 || (X.Data == Y.Data && X.Step.Row == Y.Step.Row))
    return;
  const Range Lasting = Y.Step.Row ? Range{0, Y.Size.Rows} : Range{Y.Size.Rows - 1, 1};
  clear(L, Y.rows(Lasting));
  state<Add>(L, Y.rows(Lasting), X.rows(Lasting), {}, 1);
}

template <class Library> void setToProduct(Library L, Matrix C, Matrix A, Matrix B) {
  L.run(nullptr, [&] {
    L.clear(C.Data, C.count());
    addProduct(L, C, A, B, 1);
  });
}

/// C += Alpha A B, which with two vectors is ger.
template <class Library, class Call>
void ger(Library L, Real Alpha, Matrix A, Matrix B, Matrix C, Call Primal) {
  Primal();
  state<AddProduct>(L, C, A, B, Alpha);
  state<AddProduct>(L, C.transposed(), B.transposed(), A.transposed(), Alpha);
  if (query::isActive(&Alpha) && !A.isEmpty() && !B.isEmpty()) {
    const Matrix Product = C.denseAt(L.allocate(C.count()));
    asWritten<setToProduct<Library>>(Product.Data, L, Product, A, B);
    state<AddMultiple>(L, C, scalar(Alpha), Product, 1);
    L.release(Product.Data);
  }
}

template <class Library, class Call>
void gemm(Library L, Real Alpha, Matrix A, Matrix B, Real Beta, Matrix C, Call Primal) {
  scale(L, C, Beta);
  ger(L, Alpha, A, B, C, Primal);
}

/// Unlike gemm, this leaves Y unscaled if A is empty.
template <class Library, class Call>
void gemv(Library L, Real Alpha, Matrix A, const Real *X, int XStep, Real Beta, Real *Y, int YStep,
          Call Primal) {
  gemm(L, Alpha, A, vector(X, A.Size.Cols, XStep), Beta,
       vector(Y, A.Size.Cols > 0 ? A.Size.Rows : 0, YStep), Primal);
}

template <class Library, class Call>
void syrk(Library L, Real Alpha, Matrix A, Real Beta, Matrix C, Call Primal) {
  gemm(L, Alpha, A, A.transposed(), Beta, C, Primal);
}

/// dY += Alpha dA B, for a triangle A.
template <class Library>
void addTriangleTimes(Library L, Matrix Y, Matrix A, Matrix B, Real Alpha) {
  const int Count = A.stored().Size.Rows, Down = A.Shape.Stored == Lower ? A.Shape.Unit : 0;
  state<AddProduct>(L, Y.rows({Down, Count}), A.stored(), B.rows({A.Shape.Unit - Down, Count}),
                    Alpha);
}

/// From A X = Y follows dX = A^-1 (dY - dA X), which takes the place of dY.
template <class Library> void divide(Library L, Matrix A, Matrix X, Matrix Y) {
  addTriangleTimes(L, Y, A, X, -1);
  state<Divide>(L, Y, {}, A, 1);
}

template <class Library, class Call>
void trsm(Library L, bool Left, Real Alpha, Matrix A, Matrix B, Call Primal) {
  scale(L, B, Alpha);
  Primal();
  divide(L, A.transposed(!Left), B.transposed(!Left), B.transposed(!Left));
}

template <class Library, class Call>
void trmm(Library L, bool Left, Real Alpha, Matrix A, Matrix B, Call Primal) {
  scale(L, B, Alpha);
  state<Multiply>(L, B.transposed(!Left), {}, A.transposed(!Left), 1);
  addTriangleTimes(L, B.transposed(!Left), A.transposed(!Left), B.transposed(!Left), Alpha);
  Primal();
}

} // namespace adpass::runtime::rule
