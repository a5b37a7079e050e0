// Linear algebra on views, by the library that the program called.
//
// A Library has axpy, dot, gemv, ger and gemm, which add to their results, and `triangular` for
// trsm and trmm. All take matrices by columns. It also has what Host has, for its own memory.
#pragma once

#include "blas/Matrix.h"

namespace adpass::runtime {

/// What the libraries for the host have in common.
template <class T> struct Host {
  static constexpr bool OnDevice = false;
  void *Handle = nullptr, *Stream = nullptr;

  /// Runs \p Work, which calls the library.
  template <class Function> void run(Tape *, Function Work) const { Work(); }

  static T *allocate(size_t Count) {
    auto *Memory = static_cast<T *>(__builtin_malloc(Count * sizeof(T)));
    if (Count && !Memory)
      __adpass_fail("out of memory for the derivative of a BLAS or LAPACK call");
    return Memory;
  }
  static void release(T *Memory) { __builtin_free(Memory); }

  static void clear(T *Memory, size_t Count) {
    for (size_t I = 0; I < Count; ++I)
      Memory[I] = 0;
  }

  static T *keep(Tape *On, View<T> A) {
    A = A.byColumns();
    const bool Gaps = A.Step.Row != 1;
    return static_cast<T *>(__adpass_keep_runs(
        On, A.Data, sizeof(T) * (Gaps ? 1 : A.Size.Rows), Gaps ? A.Size.Rows : A.Size.Cols,
        static_cast<ptrdiff_t>(sizeof(T)) * (Gaps ? A.Step.Row : A.Step.Col)));
  }

  /// Zero clears garbage too. It is no shortcut, as an outer request may vary the factor.
  static void scale(View<T> A, T Factor) {
    forRuns(A, A, [=](View<T> Run, View<T>) {
      for (int I = 0; I < Run.Size.Rows; ++I)
        *Run.at(I) = Factor == 0 && !__builtin_isfinite(*Run.at(I)) ? 0 : Factor * *Run.at(I);
    });
  }
};

/// Y += Alpha X, in the part that Y stores.
template <class Library> void add(Library L, Matrix Y, Matrix X, Real Alpha) {
  forRuns(Y, X, [=](Matrix To, Matrix From) {
    // A library may add in parallel, so it gets one term at a time of a sum into one place.
    const int Each = To.Step.Row ? To.Size.Rows : 1;
    for (int At = 0; At < To.Size.Rows; At += Each)
      L.axpy(Each, Alpha, From.rows({At, Each}).start(), From.Step.Row, To.start(), To.Step.Row);
  });
}

/// The sum of the elementwise products, in the part that A stores.
template <class Library> Real inner(Library L, Matrix A, Matrix B) {
  Real Sum = 0;
  forRuns(A, B, [&](Matrix X, Matrix Y) {
    Sum += L.dot(X.Size.Rows, X.start(), X.Step.Row, Y.start(), Y.Step.Row);
  });
  return Sum;
}

template <class Library> void addDenseProduct(Library L, Matrix Z, Matrix P, Matrix Q, Real Alpha) {
  const bool ByColumn = Z.Size.Cols == 1 && P.isMatrix();
  const bool ByRow = !ByColumn && Z.Size.Rows == 1 && Q.isMatrix();
  const bool Turn = ByRow || (!ByColumn && !Z.isByColumns());
  const Matrix C = Z.transposed(Turn), A = Turn ? Q.transposed() : P, B = Turn ? P.transposed() : Q;
  if (ByColumn || ByRow)
    L.gemv(!A.isByColumns(), A.byColumns().Size.Rows, A.byColumns().Size.Cols, Alpha, A.Data,
           A.lead(), B.start(), B.Step.Row, C.start(), C.Step.Row);
  else if (A.Size.Cols == 1)
    L.ger(C.Size.Rows, C.Size.Cols, Alpha, A.start(), A.Step.Row, B.transposed().start(),
          B.Step.Col, C.Data, C.lead());
  else
    L.gemm(!A.isByColumns(), !B.isByColumns(), C.Size.Rows, C.Size.Cols, A.Size.Cols, Alpha, A.Data,
           A.lead(), B.Data, B.lead(), C.Data, C.lead());
}

/// Z += Alpha P Q. Either Z or P may be a triangle.
template <class Library> void addProduct(Library L, Matrix Z, Matrix P, Matrix Q, Real Alpha) {
  const bool Into = Z.Shape.Stored != All;
  if (!Into && P.Shape.Stored == All)
    addDenseProduct(L, Z, P, Q, Alpha);
  else if constexpr (Library::OnDevice)
    L.addTriangularProduct(Z, P, Q, Alpha);
  else
    forBlocks(Into ? Z : P, [=](Range Rows, Range Cols) {
      addDenseProduct(L, Into ? Z.block(Rows, Cols) : Z.rows(Rows),
                      Into ? P.rows(Rows) : P.block(Rows, Cols), Into ? Q.cols(Cols) : Q.rows(Cols),
                      Alpha);
    });
}

/// What trsm and trmm are told of a triangle A that stands to the left of B.
struct Sides {
  bool Left, Low, Turned, Unit;
};
inline Sides sidesOf(Matrix A, Matrix B) {
  return {B.isByColumns(), A.byColumns().Shape.Stored == Lower, A.isByColumns() != B.isByColumns(),
          A.Shape.Unit != 0};
}

inline size_t countZeros(Matrix A) {
  size_t Zeros = 0;
  forRuns(A, A, [&](Matrix Run, Matrix) {
    for (int I = 0; I < Run.Size.Rows; ++I)
      Zeros += *Run.at(I) == 0;
  });
  return Zeros;
}

/// B = A B, or with the inverse of the triangle A.
template <bool Inverse, class Library> void applyTriangle(Library L, Matrix A, Matrix B) {
  const Extent Size = B.byColumns().Size;
  // A zero derivative stays zero, even past a singular factor.
  if constexpr (Inverse && !Library::OnDevice)
    if (!A.Shape.Unit && countZeros(A.diagonal()) && countZeros(B) == B.count())
      return;
  L.template triangular<Inverse>(sidesOf(A, B), Size.Rows, Size.Cols, A.Data, A.lead(), B.Data,
                                 B.lead());
}

} // namespace adpass::runtime
