// One view for every layout, transpose and stride. This folder is compiled once for each precision.
#pragma once

#include "host/Maps.h"

namespace adpass::runtime {

#ifdef ADPASS_SINGLE
using Real = float;
#define ADPASS_LETTER s
#define ADPASS_CAPITAL S
#else
using Real = double;
#define ADPASS_LETTER d
#define ADPASS_CAPITAL D
#endif

enum Part : int { All, Lower, Upper };

// A map's arguments must be values, and each of these is passed as one integer.
struct Extent {
  int Rows, Cols;
};
/// A matrix has two positive steps, of which one is 1. A vector has any step, and 0 for the other.
struct Steps {
  int Row, Col;
};
struct Form {
  Part Stored;
  int Unit; ///< Whether the diagonal is ones that aren't stored.
};

struct Range {
  int First, Count;
};

template <class T> struct View {
  T *Data = nullptr;
  Extent Size = {};
  Steps Step = {};
  Form Shape = {};

  T *at(ptrdiff_t Row, ptrdiff_t Col = 0) const { return Data + Row * Step.Row + Col * Step.Col; }
  bool isEmpty() const { return !Data || Size.Rows <= 0 || Size.Cols <= 0; }
  size_t count() const { return isEmpty() ? 0 : static_cast<size_t>(Size.Rows) * Size.Cols; }
  bool isMatrix() const { return Step.Row > 0 && Step.Col > 0; }
  bool hasRoom() const {
    return isMatrix() && (Step.Col >= ptrdiff_t{Size.Rows} * Step.Row ||
                          Step.Row >= ptrdiff_t{Size.Cols} * Step.Col);
  }
  bool isByColumns() const {
    return isMatrix() ? Step.Row == 1 && Step.Col >= Size.Rows : Step.Col == 0;
  }
  int lead() const { return isByColumns() ? Step.Col : Step.Row; }
  /// What BLAS calls the start of a column: its lowest address.
  T *start() const { return at(Step.Row < 0 ? Size.Rows - 1 : 0); }

  View transposed(bool Really = true) const {
    const Part Other = Shape.Stored == All ? All : Shape.Stored == Lower ? Upper : Lower;
    return {Data,
            {Really ? Size.Cols : Size.Rows, Really ? Size.Rows : Size.Cols},
            {Really ? Step.Col : Step.Row, Really ? Step.Row : Step.Col},
            {Really ? Other : Shape.Stored, Shape.Unit}};
  }
  View byColumns() const { return transposed(!isByColumns()); }
  View block(Range Rows, Range Cols) const {
    return {at(Rows.First, Cols.First), {Rows.Count, Cols.Count}, Step};
  }
  View rows(Range Rows) const { return block(Rows, {0, Size.Cols}); }
  View cols(Range Cols) const { return block({0, Size.Rows}, Cols); }
  View diagonal() const { return {Data, {Size.Rows, 1}, {Step.Row + Step.Col, 0}}; }
  View triangle(Part Which, bool Unit = false) const { return {Data, Size, Step, {Which, Unit}}; }
  /// What a triangle stores. Without the diagonal, that is a whole triangle of one row less.
  View stored() const {
    const int Count = Size.Rows - Shape.Unit, Down = Shape.Stored == Lower ? Shape.Unit : 0;
    return block({Down, Count}, {Shape.Unit - Down, Count}).triangle(Shape.Stored);
  }
  /// The same elements in the same order at another \p Place, with no gaps.
  View denseAt(T *Place) const {
    const Extent Own = byColumns().Size;
    const int Lead = !isMatrix() ? 0 : Own.Rows > 0 ? Own.Rows : 1;
    return {Place, Size, {isByColumns() ? 1 : Lead, isByColumns() ? Lead : 1}, Shape};
  }
};
using Matrix = View<Real>;

inline Matrix matrix(const Real *Data, int Rows, int Cols, int Lead, bool ByRows) {
  return {const_cast<Real *>(Data), {Rows, Cols}, {ByRows ? Lead : 1, ByRows ? 1 : Lead}};
}

inline Matrix vector(const Real *Start, int Count, int Step) {
  const ptrdiff_t First = Step < 0 && Count > 0 ? (ptrdiff_t{1} - Count) * Step : 0;
  return {const_cast<Real *>(Start) + First, {Count, 1}, {Step, 0}};
}

inline Matrix scalar(const Real &Value) { return vector(&Value, 1, 1); }

/// Visits the columns or the rows of what \p A stores, as vectors, each with the same part of \p B.
template <class Visitor> void forRuns(Matrix A, Matrix B, Visitor Visit) {
  const bool Across = A.Size.Rows == 1 || (A.Size.Cols > 1 && !A.isByColumns());
  A = A.transposed(Across);
  B = B.transposed(Across);
  for (int Col = 0; Col < A.Size.Cols; ++Col) {
    const int First = A.Shape.Stored == Lower ? Col : 0;
    const Extent Size = {(A.Shape.Stored == Upper ? Col + 1 : A.Size.Rows) - First, 1};
    Visit(Matrix{A.at(First, Col), Size, {A.Step.Row, 0}},
          Matrix{B.at(First, Col), Size, {B.Step.Row, 0}});
  }
}

/// Visits rectangles that cover a \p Triangle. Most of it lies in a few large ones.
template <class Visitor> void forBlocks(Matrix Triangle, Visitor Visit) {
  const int N = Triangle.Size.Rows;
  for (int At = 0; At < N; ++At)
    Visit(Range{At, 1}, Range{At, 1});
  for (int Side = 1; Side < N; Side *= 2)
    for (int At = 0; At + Side < N; At += 2 * Side) {
      const Range Early = {At, Side}, Late = {At + Side, At + 2 * Side < N ? Side : N - At - Side};
      const bool Below = Triangle.Shape.Stored == Lower;
      Visit(Below ? Late : Early, Below ? Early : Late);
    }
}

} // namespace adpass::runtime
