// Finds groups of columns that one product can evaluate together.
//
// Colours are given out in rounds: each takes, in order, every remaining column that shares no row
// with one already taken. For a Jacobian that is greedy distance-2 colouring. For a Hessian, a
// coloured column's row is known by symmetry, so later rounds may collide in it. That is Powell and
// Toint's direct method. It gives a star colouring, and unlike a walk over the neighbours of
// neighbours it isn't quadratic when one variable is coupled to all the others.
#pragma once

#include "sparsity.hpp"

#include <numeric>

namespace ad::detail {

inline constexpr int no_colour = -1;

struct colouring {
  std::vector<int> of;
  int count = 0;
};

/// Orders lists by falling length, and keeps the order of equal ones.
inline std::vector<int> longest_first(std::vector<int> order, const std::vector<int> &offsets) {
  const auto key = [&](int list) { return std::pair(offsets[list] - offsets[list + 1], list); };
  std::sort(order.begin(), order.end(), [&](int a, int b) { return key(a) < key(b); });
  return order;
}

/// Colours the \p remaining columns, given each one's rows. Gives up on reaching \p limit colours.
inline colouring colour_in_order(const lists &columns, int rows, bool symmetric,
                                 std::vector<int> remaining, int limit) {
  colouring colours{std::vector<int>(columns.size(), no_colour)};
  std::vector<int> taken_by(rows, no_colour);
  for (; !remaining.empty() && colours.count < limit; ++colours.count) {
    const int colour = colours.count;
    const auto collides = [&](int row) {
      const bool known = symmetric && colours.of[row] != no_colour && colours.of[row] < colour;
      return taken_by[row] == colour && !known;
    };
    size_t kept = 0;
    for (const int col : remaining) {
      if ((symmetric && collides(col)) ||
          std::any_of(columns[col].begin(), columns[col].end(), collides)) {
        remaining[kept++] = col;
        continue;
      }
      colours.of[col] = colour;
      for (const int row : columns[col])
        taken_by[row] = colour;
    }
    remaining.resize(kept);
  }
  return colours;
}

/// Tries the longest columns first, and then the given order, which suits bands and grids.
inline colouring colour_columns(const lists &columns, int rows, bool symmetric) {
  std::vector<int> given;
  for (int col = 0; col < columns.size(); ++col)
    if (columns[col].size())
      given.push_back(col);
  colouring first =
      colour_in_order(columns, rows, symmetric, longest_first(given, columns.offsets), INT_MAX);
  colouring second = colour_in_order(columns, rows, symmetric, std::move(given), first.count);
  return std::move(second.count < first.count ? second : first);
}

/// Gives the empty columns a colour of their own. Its product must be zero, which checks that they
/// are empty, and if they aren't they spoil no other column.
inline void colour_the_rest(colouring &colours) {
  if (std::count(colours.of.begin(), colours.of.end(), no_colour) == 0)
    return;
  std::replace(colours.of.begin(), colours.of.end(), no_colour, colours.count);
  ++colours.count;
}

/// Chooses the rows of a Jacobian that go to reverse mode. Forward mode needs at least as many
/// products as its longest row has entries, and reverse mode as many as its longest column, at
/// about twice the cost. This moves the longest rows, as many as make that sum least.
inline std::vector<bool> choose_reverse_rows(const sparsity &pattern) {
  const std::vector<int> &offsets = pattern.offsets();
  const auto length = [&](int row) { return offsets[row + 1] - offsets[row]; };
  std::vector<int> order(pattern.rows());
  std::iota(order.begin(), order.end(), 0);
  order = longest_first(std::move(order), offsets);

  // A sweep of any kind costs a few products, so a smaller saving isn't worth a second kind.
  constexpr long long least_saving = 4;
  long long least_cost = order.empty() ? 0 : length(order[0]) - least_saving;
  int best = 0, longest_column = 0;
  std::vector<int> column_length(pattern.cols());
  for (int moved = 1; moved <= pattern.rows(); ++moved) {
    for (int k = offsets[order[moved - 1]]; k < offsets[order[moved - 1] + 1]; ++k)
      longest_column = std::max(longest_column, ++column_length[pattern.indices()[k]]);
    const int longest_row = moved < pattern.rows() ? length(order[moved]) : 0;
    if (const long long cost = longest_row + 2LL * longest_column; cost < least_cost) {
      least_cost = cost;
      best = moved;
    }
  }
  std::vector<bool> reverse(pattern.rows());
  for (int i = 0; i < best; ++i)
    reverse[order[i]] = true;
  return reverse;
}

} // namespace ad::detail
