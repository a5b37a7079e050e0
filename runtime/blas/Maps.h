// The linear maps that BLAS and LAPACK are made of, each beside its transpose. In them Y and X are
// derivatives, and B and Alpha are values.
#pragma once

#include "blas/Algebra.h"

namespace adpass::runtime {

#define MAP(Name, InPlace, Forward, Backward)                                                      \
  struct Name {                                                                                    \
    static constexpr bool IsInPlace = InPlace;                                                     \
    template <class Library>                                                                       \
    static void run(bool Transpose, Library L, Matrix Y, [[maybe_unused]] Matrix X,                \
                    [[maybe_unused]] Matrix B, [[maybe_unused]] Real Alpha) {                      \
      Transpose ? void(Backward) : void(Forward);                                                  \
    }                                                                                              \
  }

// NOLINTBEGIN(bugprone-branch-clone)
MAP(Scale, true, L.scale(Y, Alpha), L.scale(Y, Alpha));
// NOLINTEND(bugprone-branch-clone)
MAP(Add, false, add(L, Y, X, Alpha), add(L, X, Y, Alpha));
MAP(AddProduct, false, addProduct(L, Y, X, B, Alpha), addProduct(L, X, Y, B.transposed(), Alpha));
MAP(Multiply, true, applyTriangle<false>(L, B, Y), applyTriangle<false>(L, B.transposed(), Y));
MAP(Divide, true, applyTriangle<true>(L, B, Y), applyTriangle<true>(L, B.transposed(), Y));
// In these two, one side is a number on the host.
MAP(AddInner, false, *Y.Data += Alpha * inner(L, X, B), add(L, X, B, Alpha **Y.Data));
MAP(AddMultiple, false, add(L, Y, B, Alpha **X.Data), *X.Data += Alpha * inner(L, Y, B));

/// Has \p Work add to memory of this thread's own, and then adds that to \p Shared.
template <class Library, class Function> void addAtomically(Matrix Shared, Function Work) {
  if constexpr (Library::OnDevice) {
    __adpass_fail("reverse mode can't follow cuBLAS in an OpenMP parallel region");
  } else {
    const Matrix Own = Shared.denseAt(Library::allocate(Shared.count()));
    Library::clear(Own.Data, Own.count());
    Work(Own);
    forRuns(Shared, Own, [](Matrix To, Matrix From) {
      for (int I = 0; I < To.Size.Rows; ++I)
        __atomic_fetch_add(To.at(I), *From.at(I), __ATOMIC_RELAXED);
    });
    Library::release(Own.Data);
  }
}

/// Swaps each of the first rows of \p A with the one that LAPACK's \p Pivots name, or undoes that.
inline void swapRows(Matrix A, const int *Pivots, int Count, bool Undo) {
  for (int Col = 0; Col < A.Size.Cols; ++Col)
    for (int I = 0; I < Count; ++I) {
      const int Row = Undo ? Count - 1 - I : I;
      const Real Moved = *A.at(Row, Col);
      *A.at(Row, Col) = *A.at(Pivots[Row] - 1, Col);
      *A.at(Pivots[Row] - 1, Col) = Moved;
    }
}

namespace map {
template <class Map, class Library>
static Real *apply(uint32_t How, Tape *T, Real *Dest, Real *Source, Real *Coefficient, Real Alpha,
                   void *Handle, void *Stream, Extent YSize, Steps YStep, Form YShape, Extent XSize,
                   Steps XStep, Form XShape, Extent BSize, Steps BStep, Form BShape) {
  const Matrix Y = {Dest, YSize, YStep, YShape}, X = {Source, XSize, XStep, XShape};
  const Matrix Given = {Coefficient, BSize, BStep, BShape};
  const Matrix B = How & FromCopy ? Given.denseAt(Coefficient) : Given;
  if (Y.isEmpty() || (!Map::IsInPlace && X.isEmpty()) || (BSize.Rows && B.isEmpty()))
    return nullptr;
  Library L;
  L.Handle = Handle;
  L.Stream = Stream;
  Real *Kept = nullptr;
  L.run(How & Adjoints ? T : nullptr, [&] {
    if (How == Keeping)
      Kept = L.keep(T, B);
    else if (!Map::IsInPlace && How & Racing)
      addAtomically<Library>(X, [&](Matrix Own) { Map::run(true, L, Y, Own, B, Alpha); });
    else
      Map::run(How & Adjoints, L, Y, X, B, Alpha);
  });
  return Kept;
}
} // namespace map

namespace reorder {
[[maybe_unused]] static const void *rows(uint32_t How, Tape *T, Real *Dest, Real * /*Source*/,
                                         const int *Pivots, int Count, Extent Size, Steps Step,
                                         bool Undo) {
  if (Dest && Count > 0 && How == Keeping)
    return __adpass_keep_runs(T, Pivots, Count * sizeof(int), 1, 0);
  if (Dest)
    swapRows({Dest, Size, Step}, Pivots, Count, Undo != (How != Tangents));
  return nullptr;
}
} // namespace reorder

template <class Map, class Library>
void state(Library L, Matrix Y, Matrix X, Matrix B, Real Alpha) {
  map::apply<Map, Library>(Stated, nullptr, Y.Data, X.Data, B.Data, Alpha, L.Handle, L.Stream,
                           Y.Size, Y.Step, Y.Shape, X.Size, X.Step, X.Shape, B.Size, B.Step,
                           B.Shape);
}

} // namespace adpass::runtime
