// A random pattern in compressed rows, of 1 to 31 entries each.
#pragma once
#include "arrays.cuh"

constexpr int RowCount = Small ? 1 << 10 : 1 << 22, ColumnCount = Small ? 1 << 6 : 1 << 16;

struct SparseRows {
  Array<unsigned> starts, columns;
};

inline SparseRows random_rows() {
  unsigned state = 7;
  std::vector<unsigned> starts{0}, columns;
  for (int row = 0; row < RowCount; ++row) {
    for (unsigned count = 1 + next_random(state) % 31; count; --count)
      columns.push_back((next_random(state) >> 8) % ColumnCount);
    starts.push_back(columns.size());
  }
  return {upload(starts), upload(columns)};
}
