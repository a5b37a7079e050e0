// Sets of inputs, known by 32-bit labels, which detection carries in place of tangents.
//
// Label 0 is the empty set, 1 to n are the inputs, and the rest are made by joining two labels.
// Small sets are merged at once, so a loop whose sets have stopped growing makes no new ones. A
// larger union only records its two parts, so that a running sum costs the same for each term, and
// is expanded if an output turns out to have it.
#pragma once

#include "sparsity.hpp"

#include <cstdint>
#include <new>

namespace ad::detail {

class label_sets {
public:
  using label = unsigned;

  explicit label_sets(int inputs) : inputs_(inputs), outer_(current()) { current() = this; }
  ~label_sets() { current() = outer_; }
  label_sets(const label_sets &) = delete;
  label_sets &operator=(const label_sets &) = delete;

  static label of_input(int input) { return static_cast<label>(input) + 1; }

  /// The union of two of the sets that this thread made last. Derivative code can't pass an
  /// exception on from here, so a failure is kept for `expand`.
  static label join(label a, label b) noexcept {
    if (a == b || !a || !b)
      return a | b;
    label_sets &sets = *current();
    if (sets.exhausted_)
      return 0;
#ifdef __cpp_exceptions
    try {
      return sets.unite(std::min(a, b), std::max(a, b));
    } catch (const std::bad_alloc &) {
      sets.exhausted_ = true;
      return 0;
    }
#else
    return sets.unite(std::min(a, b), std::max(a, b));
#endif
  }

  /// The pattern whose rows are these sets.
  sparsity expand(const std::vector<label> &rows) const {
    if (exhausted_)
      fail<std::length_error>("ADPass: out of memory while detecting a pattern");
    lists found;
    if (!search(rows, found))
      found = sweep(rows);
    return sparsity(rows.size(), inputs_, std::move(found.offsets), std::move(found.items));
  }

private:
  static constexpr int small = 16, word_bits = 64;

  /// The union of two labels, or with no `left`, the small set at `members_[right]`.
  struct node {
    label left, right;
  };

  static label_sets *&current() {
    static thread_local label_sets *sets = nullptr;
    return sets;
  }

  size_t first_node() const { return static_cast<size_t>(inputs_) + 1; }
  size_t labels() const { return first_node() + nodes_.size(); }
  const node &node_of(label set) const { return nodes_[set - first_node()]; }
  bool is_union(label set) const { return set >= first_node() && node_of(set).left; }

  /// The members of a set that is not a union. An input's is kept in \p room.
  index_range members(label set, int &room) const {
    if (set < first_node()) {
      room = static_cast<int>(set - 1);
      return {&room, &room + (set != 0)};
    }
    const int *size = &members_[node_of(set).right];
    return {size + 1, size + 1 + *size};
  }

  label add(node made) {
    exhausted_ = labels() >= UINT_MAX || members_.size() >= UINT_MAX;
    nodes_.push_back(made);
    return exhausted_ ? 0 : static_cast<label>(labels() - 1);
  }

  label unite(label older, label newer) {
    if (is_union(newer) && (node_of(newer).left == older || node_of(newer).right == older))
      return newer;
    if (is_union(older) || is_union(newer))
      return add({older, newer});
    int room[2], merged[2 * small];
    const index_range a = members(older, room[0]), b = members(newer, room[1]);
    const int size =
        static_cast<int>(std::set_union(a.first, a.last, b.first, b.last, merged) - merged);
    if (size == a.size() || size == b.size())
      return size == a.size() ? older : newer;
    if (size > small)
      return add({older, newer});
    const auto start = static_cast<label>(members_.size());
    members_.push_back(size);
    members_.insert(members_.end(), merged, merged + size);
    return add({0, start});
  }

  /// Walks down from each row. Gives up if rows share so much that `sweep` would be faster.
  bool search(const std::vector<label> &rows, lists &found) const {
    const size_t sweeps = static_cast<size_t>(inputs_) / word_bits + 1;
    size_t budget = sweeps * (labels() + rows.size());
    std::vector<int> visited_by(labels(), -1);
    std::vector<label> stack;
    for (int row = 0, count = to_index(rows.size()); row < count; ++row) {
      for (stack.push_back(rows[row]); !stack.empty();) {
        const label set = stack.back();
        stack.pop_back();
        if (budget-- == 0)
          return false;
        if (set >= first_node() && std::exchange(visited_by[set], row) == row)
          continue;
        if (is_union(set)) {
          stack.push_back(node_of(set).left);
          stack.push_back(node_of(set).right);
          continue;
        }
        int room = 0;
        for (const int input : members(set, room))
          if (std::exchange(visited_by[of_input(input)], row) != row)
            found.items.push_back(input);
      }
      found.end_list();
    }
    return true;
  }

  /// Goes through all the labels once for each 64 inputs, with a bit for each.
  lists sweep(const std::vector<label> &rows) const {
    std::vector<std::pair<int, int>> entries;
    std::vector<std::uint64_t> bits(labels());
    const int count = to_index(rows.size());
    for (long long first = 0; first < inputs_; first += word_bits) {
      for (label set = 1; set < labels(); ++set) {
        if (is_union(set)) {
          bits[set] = bits[node_of(set).left] | bits[node_of(set).right];
          continue;
        }
        bits[set] = 0;
        int room = 0;
        for (const int input : members(set, room))
          if (input >= first && input < first + word_bits)
            bits[set] |= std::uint64_t{1} << (input - first);
      }
      for (int row = 0; row < count; ++row)
        for (std::uint64_t word = bits[rows[row]]; word; word &= word - 1)
          entries.emplace_back(row, static_cast<int>(first + __builtin_ctzll(word)));
    }
    return distribute(count, [&](auto add) {
      for (const auto &[row, col] : entries)
        add(row, col);
    });
  }

  int inputs_;
  label_sets *outer_;
  bool exhausted_ = false;
  std::vector<node> nodes_;
  std::vector<int> members_; ///< For each small set, its size and then its inputs in order.
};

} // namespace ad::detail
