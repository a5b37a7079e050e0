// A plan says which products give a sparse matrix, and where in them each entry is.
#pragma once

#include "colouring.hpp"

namespace ad {
namespace detail {

/// Products of one kind. Each has a seed of zeros and ones, and gives `length` numbers.
struct schedule {
  int seed_length = 0, length = 0;
  bool transposed = false;
  lists ones;                 ///< For each product, where its seed is 1.
  lists reached;              ///< For each product, where the pattern lets it be non-zero.
  lists entries;              ///< For each product, the entries that are read from it.
  std::vector<int> positions; ///< Where each of `entries.items` is in its product.

  int size() const { return ones.size(); }

  template <class T> void seed(int product, T *numbers) const {
    if (product < 0 || product >= size())
      fail("ADPass: the plan has no product with that number");
    clear(numbers, seed_length);
    for (const int i : ones[product])
      numbers[i] = 1;
  }

  /// Copies a product's entries to \p values, after checking it against the pattern.
  template <class T, class U> void read(int product, const U *numbers, T *values) const {
    std::vector<bool> allowed(length);
    for (const int i : reached[product])
      allowed[i] = true;
    // A NaN is no evidence: it may have come from any number that the function made.
    for (int i = 0; i < length; ++i)
      if ((numbers[i] < 0 || numbers[i] > 0) && !allowed[i])
        report_missing(i);
    for (int k = entries.offsets[product]; k < entries.offsets[product + 1]; ++k)
      values[entries.items[k]] = static_cast<T>(numbers[positions[k]]);
  }

  template <class T> void read_all(const T *products, T *values) const {
    if (size() && length && !products)
      fail("ADPass: recover needs the results of all the plan's products");
    for (int product = 0; product < size(); ++product)
      read(product, products + static_cast<size_t>(product) * length, values);
  }

  [[noreturn]] void report_missing(int position) const {
    char message[160];
    std::snprintf(message, sizeof message,
                  "ADPass: the pattern misses a non-zero in %s %d; detect the pattern at this "
                  "point, and merge the two with |",
                  transposed ? "column" : "row", position);
    fail(message);
  }
};

/// Where an entry is read from. `product` is `no_colour` if it belongs to another schedule.
struct source {
  int product, position;
};

/// Makes a product for each colour. `locate(row, col)` gives each entry's source.
template <class Locate>
schedule make_schedule(const sparsity &pattern, const colouring &colours, bool transposed,
                       Locate locate) {
  schedule made;
  made.transposed = transposed;
  made.seed_length = transposed ? pattern.rows() : pattern.cols();
  made.length = transposed ? pattern.cols() : pattern.rows();
  const auto by_colour = [&](auto generate) {
    return distribute(colours.count, [&](auto add) {
      generate([&](int colour, int item) {
        if (colour != no_colour)
          add(colour, item);
      });
    });
  };
  made.ones = by_colour([&](auto add) {
    for (int i = 0; i < made.seed_length; ++i)
      add(colours.of[i], i);
  });
  made.reached = by_colour([&](auto add) {
    each_entry(pattern, [&](int row, int col) {
      add(colours.of[transposed ? row : col], transposed ? col : row);
    });
  });
  made.entries = by_colour([&](auto add) {
    int entry = 0;
    each_entry(pattern, [&](int row, int col) { add(locate(row, col).product, entry++); });
  });
  made.positions = by_colour([&](auto add) {
                     each_entry(pattern, [&](int row, int col) {
                       add(locate(row, col).product, locate(row, col).position);
                     });
                   }).items;
  return made;
}

struct plan_access;

} // namespace detail

/// A pattern with its colouring. The Jacobian comes from products J v, and from products w J for
/// any rows that are much longer than the rest.
class jacobian_plan {
public:
  jacobian_plan() = default;

  explicit jacobian_plan(sparsity pattern) : pattern_(std::move(pattern)) {
    using namespace detail;
    const int m = pattern_.rows(), n = pattern_.cols();
    const std::vector<bool> reverse = choose_reverse_rows(pattern_);
    const lists columns = distribute(n, [&](auto add) {
      each_entry(pattern_, [&](int row, int col) {
        if (!reverse[row])
          add(col, row);
      });
    });
    const lists rows = distribute(m, [&](auto add) {
      each_entry(pattern_, [&](int row, int col) {
        if (reverse[row])
          add(row, col);
      });
    });
    colouring by_column = colour_columns(columns, m, false);
    if (std::count(reverse.begin(), reverse.end(), false))
      colour_the_rest(by_column);
    const colouring by_row = colour_columns(rows, n, false);
    forward_ = make_schedule(pattern_, by_column, false, [&](int row, int col) {
      return source{reverse[row] ? no_colour : by_column.of[col], row};
    });
    reverse_ = make_schedule(pattern_, by_row, true,
                             [&](int row, int col) { return source{by_row.of[row], col}; });
  }

  const sparsity &pattern() const { return pattern_; }

  /// How many products of each kind the Jacobian takes.
  int jvps() const { return forward_.size(); }
  int vjps() const { return reverse_.size(); }

  /// Writes a product's direction, of `cols` numbers, or its weights, of `rows` numbers.
  template <class T> void jvp_seed(int product, T *v) const { forward_.seed(product, v); }
  template <class T> void vjp_seed(int product, T *w) const { reverse_.seed(product, w); }

  /// The Jacobian, from the results of each kind of product, one after another.
  template <class T> sparse_matrix<T> recover(const T *jv, const T *wj = nullptr) const {
    sparse_matrix<T> jacobian = detail::zeros_in<T>(pattern_);
    forward_.read_all(jv, jacobian.values.data());
    reverse_.read_all(wj, jacobian.values.data());
    return jacobian;
  }

private:
  friend detail::plan_access;

  sparsity pattern_;
  detail::schedule forward_, reverse_;
};

/// A symmetric pattern with its colouring. The Hessian comes from products H v.
class hessian_plan {
public:
  hessian_plan() = default;

  /// An entry of \p pattern stands for its mirror image too, so one triangle is enough.
  explicit hessian_plan(const sparsity &pattern) : pattern_(detail::symmetrised(pattern)) {
    using namespace detail;
    colouring colours = colour_columns(columns_of(pattern_), pattern_.rows(), true);
    colour_the_rest(colours);
    // Of an entry's two columns, the one that was coloured first has it alone in the other's row.
    forward_ = make_schedule(pattern_, colours, false, [&](int row, int col) {
      return colours.of[col] <= colours.of[row] ? source{colours.of[col], row}
                                                : source{colours.of[row], col};
    });
  }

  const sparsity &pattern() const { return pattern_; }

  /// How many products the Hessian takes.
  int hvps() const { return forward_.size(); }

  /// Writes a product's direction.
  template <class T> void hvp_seed(int product, T *v) const { forward_.seed(product, v); }

  /// The Hessian, from the products' results, one after another.
  template <class T> sparse_matrix<T> recover(const T *hv) const {
    sparse_matrix<T> hessian = detail::zeros_in<T>(pattern_);
    forward_.read_all(hv, hessian.values.data());
    return hessian;
  }

private:
  friend detail::plan_access;

  sparsity pattern_;
  detail::schedule forward_;
};

struct detail::plan_access {
  template <class Plan> static const schedule &forward(const Plan &plan) { return plan.forward_; }
  static const schedule &reverse(const jacobian_plan &plan) { return plan.reverse_; }
};

} // namespace ad
