// Patterns of non-zeros, and sparse matrices.
#pragma once

#include "support.hpp"

#include <algorithm>
#include <climits>
#include <utility>

namespace ad {
namespace detail {

inline int to_index(size_t size) {
  if (size > INT_MAX)
    fail<std::length_error>("ADPass: a sparse matrix's sizes must be from 0 to INT_MAX");
  return static_cast<int>(size);
}

struct index_range {
  const int *first, *last;

  const int *begin() const { return first; }
  const int *end() const { return last; }
  int size() const { return static_cast<int>(last - first); }
};

/// Lists of indices, one after another.
struct lists {
  std::vector<int> offsets{0}, items;

  int size() const { return offsets.empty() ? 0 : static_cast<int>(offsets.size() - 1); }
  index_range operator[](int list) const {
    return {items.data() + offsets[list], items.data() + offsets[list + 1]};
  }
  /// Makes a list of the items that were added since the last one.
  void end_list() { offsets.push_back(to_index(items.size())); }
};

/// Makes \p count lists. `generate(add)` is run twice, and calls `add(list, item)` for each item.
template <class Generate> lists distribute(int count, Generate generate) {
  lists made;
  made.offsets.assign(static_cast<size_t>(count) + 1, 0);
  size_t total = 0;
  generate([&](int list, int) {
    to_index(++total);
    ++made.offsets[list + 1];
  });
  for (int list = 0; list < count; ++list)
    made.offsets[list + 1] += made.offsets[list];
  made.items.resize(total);
  std::vector<int> next = made.offsets;
  generate([&](int list, int item) { made.items[next[list]++] = item; });
  return made;
}

/// Calls `visit(row, col)` for each entry of a pattern, in order.
template <class Pattern, class Visit> void each_entry(const Pattern &pattern, Visit visit) {
  for (int row = 0; row < pattern.rows(); ++row)
    for (int k = pattern.offsets()[row]; k < pattern.offsets()[row + 1]; ++k)
      visit(row, pattern.indices()[k]);
}

/// The position of an entry in compressed rows, or -1.
inline int find_entry(const std::vector<int> &offsets, const std::vector<int> &indices, int row,
                      int col) {
  if (row < 0 || static_cast<size_t>(row) + 1 >= offsets.size())
    return -1;
  const auto last = indices.begin() + offsets[row + 1];
  const auto found = std::lower_bound(indices.begin() + offsets[row], last, col);
  return found != last && *found == col ? static_cast<int>(found - indices.begin()) : -1;
}

} // namespace detail

/// The entries of a matrix that may be non-zero, in compressed rows. Each row's columns are always
/// in range, sorted and distinct.
class sparsity {
public:
  sparsity() = default;

  /// From (row, column) pairs, in any order and with any repeats.
  sparsity(std::size_t rows, std::size_t cols, const std::vector<std::pair<int, int>> &entries)
      : cols_(detail::to_index(cols)) {
    const int count = detail::to_index(rows);
    rows_ = detail::distribute(count, [&](auto add) {
      for (const auto &[row, col] : entries) {
        if (row < 0 || row >= count)
          detail::fail("ADPass: a pattern has an entry whose row is out of range");
        add(row, col);
      }
    });
    normalise();
  }

  /// From compressed rows, whose columns may be in any order and may repeat.
  sparsity(std::size_t rows, std::size_t cols, std::vector<int> offsets, std::vector<int> indices)
      : cols_(detail::to_index(cols)), rows_{std::move(offsets), std::move(indices)} {
    const std::vector<int> &starts = rows_.offsets;
    if (starts.size() != static_cast<std::size_t>(detail::to_index(rows)) + 1 || starts[0] != 0 ||
        starts.back() != detail::to_index(rows_.items.size()) ||
        !std::is_sorted(starts.begin(), starts.end()))
      detail::fail("ADPass: a pattern needs rows + 1 offsets, from 0 up to the number of indices");
    normalise();
  }

  int rows() const { return rows_.size(); }
  int cols() const { return cols_; }
  int nonzeros() const { return static_cast<int>(rows_.items.size()); }
  const std::vector<int> &offsets() const { return rows_.offsets; }
  const std::vector<int> &indices() const { return rows_.items; }

  bool contains(int row, int col) const {
    return detail::find_entry(offsets(), indices(), row, col) >= 0;
  }

  /// Whether \p other has the same size, and no entry that this lacks.
  bool contains(const sparsity &other) const {
    bool all = rows() == other.rows() && cols() == other.cols();
    detail::each_entry(other, [&](int row, int col) { all = all && contains(row, col); });
    return all;
  }

  /// The entries that are in either pattern.
  friend sparsity operator|(const sparsity &a, const sparsity &b) {
    if (a.rows() != b.rows() || a.cols() != b.cols())
      detail::fail("ADPass: patterns of different sizes can't be merged");
    detail::lists both = detail::distribute(a.rows(), [&](auto add) {
      detail::each_entry(a, add);
      detail::each_entry(b, add);
    });
    return sparsity(a.rows(), a.cols(), std::move(both.offsets), std::move(both.items));
  }

  friend bool operator==(const sparsity &a, const sparsity &b) {
    return a.cols() == b.cols() && a.offsets() == b.offsets() && a.indices() == b.indices();
  }
  friend bool operator!=(const sparsity &a, const sparsity &b) { return !(a == b); }

private:
  void normalise() {
    std::vector<int> &items = rows_.items;
    if (std::any_of(items.begin(), items.end(), [&](int col) { return col < 0 || col >= cols_; }))
      detail::fail("ADPass: a pattern has an entry whose column is out of range");
    int kept = 0;
    for (int row = 0, next = 0; row < rows(); ++row) {
      const int end = rows_.offsets[row + 1];
      std::sort(items.data() + next, items.data() + end);
      for (int previous = -1; next < end; ++next)
        if (items[next] != previous)
          items[kept++] = previous = items[next];
      rows_.offsets[row + 1] = kept;
    }
    items.resize(kept);
    items.shrink_to_fit();
  }

  int cols_ = 0;
  detail::lists rows_;
};

/// A matrix in compressed rows. Row i has `values[k]` in column `indices[k]`, for each k from
/// `offsets[i]` up to `offsets[i + 1]`, in order of column.
template <class T> struct sparse_matrix {
  int rows = 0, cols = 0;
  std::vector<int> offsets{0}, indices;
  std::vector<T> values;

  int nonzeros() const { return static_cast<int>(values.size()); }

  /// An entry, which is zero outside the pattern.
  T operator()(int row, int col) const {
    const int found = detail::find_entry(offsets, indices, row, col);
    return found < 0 ? T{0} : values[found];
  }
};

namespace detail {

inline lists columns_of(const sparsity &pattern) {
  return distribute(pattern.cols(), [&](auto add) {
    each_entry(pattern, [&](int row, int col) { add(col, row); });
  });
}

inline sparsity symmetrised(const sparsity &pattern) {
  if (pattern.rows() != pattern.cols())
    fail("ADPass: a Hessian's pattern must be square");
  lists columns = columns_of(pattern);
  if (columns.offsets == pattern.offsets() && columns.items == pattern.indices())
    return pattern;
  return pattern | sparsity(pattern.cols(), pattern.rows(), std::move(columns.offsets),
                            std::move(columns.items));
}

template <class T> sparse_matrix<T> zeros_in(const sparsity &pattern) {
  return {pattern.rows(), pattern.cols(), pattern.offsets(), pattern.indices(),
          std::vector<T>(pattern.indices().size())};
}

} // namespace detail
} // namespace ad
