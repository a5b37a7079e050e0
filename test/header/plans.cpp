// Plans recover every matrix of their pattern exactly, from few products, and refuse bad patterns.
// The products here are those of a stored matrix, so nothing is differentiated.
//
// RUN: %clangxx -O1 -Wall -Wextra -Werror -D_GLIBCXX_ASSERTIONS %s -o %t && %t
#include "expect.h"
#include <adpass/adpass.hpp>
#include <cstring>

using Vector = std::vector<double>;
using Entries = std::vector<std::pair<int, int>>;

#define REFUSES(expression, words)                                                                 \
  do {                                                                                             \
    bool reported = false;                                                                         \
    try {                                                                                          \
      (void)(expression);                                                                          \
    } catch (const std::logic_error &error) {                                                      \
      reported = strstr(error.what(), words);                                                      \
    }                                                                                              \
    EXPECT(reported, 1);                                                                           \
  } while (0)

static double entry(int i, int j) { return (1 + i * 7 % 11) * (1 + j * 7 % 11) + (i + j) % 5; }

static void multiply(const ad::sparsity &p, bool transposed, const Vector &seed, Vector &results) {
  const size_t start = results.size();
  results.resize(start + (transposed ? p.cols() : p.rows()));
  for (int i = 0; i < p.rows(); ++i)
    for (int k = p.offsets()[i]; k < p.offsets()[i + 1]; ++k) {
      const int j = p.indices()[k];
      results[start + (transposed ? j : i)] += entry(i, j) * seed[transposed ? i : j];
    }
}

static void expect_entries(const ad::sparse_matrix<double> &a, const ad::sparsity &p) {
  EXPECT(a.offsets == p.offsets() && a.indices == p.indices(), 1);
  for (int i = 0; i < a.rows; ++i)
    for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      EXPECT(a.values[k], entry(i, a.indices[k]));
}

static int jacobian_products(const ad::sparsity &p) {
  const ad::jacobian_plan plan(p);
  Vector v(p.cols()), w(p.rows()), jv, wj;
  for (int k = 0; k < plan.jvps(); ++k) {
    plan.jvp_seed(k, v.data());
    multiply(p, false, v, jv);
  }
  for (int k = 0; k < plan.vjps(); ++k) {
    plan.vjp_seed(k, w.data());
    multiply(p, true, w, wj);
  }
  expect_entries(plan.recover(jv.data(), wj.data()), p);
  return plan.jvps() + plan.vjps();
}

static int hessian_products(const ad::sparsity &triangle) {
  const ad::hessian_plan plan(triangle);
  EXPECT(plan.pattern().contains(triangle), 1);
  Vector v(triangle.cols()), hv;
  for (int k = 0; k < plan.hvps(); ++k) {
    plan.hvp_seed(k, v.data());
    multiply(plan.pattern(), false, v, hv);
  }
  expect_entries(plan.recover(hv.data()), plan.pattern());
  return plan.hvps();
}

static ad::sparsity band(int n, int below, int above) {
  Entries entries;
  for (int i = 0; i < n; ++i)
    for (int j = std::max(0, i - below); j <= std::min(n - 1, i + above); ++j)
      entries.emplace_back(i, j);
  return {size_t(n), size_t(n), entries};
}

static ad::sparsity line(int n, int at, bool is_row) {
  Entries entries;
  for (int i = 0; i < n; ++i)
    entries.emplace_back(is_row ? at : i, is_row ? i : at);
  return {size_t(n), size_t(n), entries};
}

static void structured() {
  const int n = 20000;
  EXPECT(jacobian_products(band(n, 1, 1)), 3);
  EXPECT(hessian_products(band(n, 1, 0)), 3);
  EXPECT(hessian_products(band(n, 0, 2)), 5);
  EXPECT(jacobian_products(band(n, 1, 1) | line(n, n / 2, true)), 4);
  EXPECT(jacobian_products(band(n, 0, 0) | line(n, n - 1, true) | line(n, n - 1, false)), 3);
  EXPECT(hessian_products(band(n, 0, 0) | line(n, n - 1, true)), 2);
  EXPECT(hessian_products(band(n, 1, 0) | line(n, n / 2, true)), 4);
  EXPECT(jacobian_products(band(30, 30, 30)), 30);
  EXPECT(hessian_products(band(30, 30, 0)), 30);
}

static void random_patterns() {
  unsigned state = 1;
  const auto below = [&](int limit) {
    return int((state = state * 1664525 + 1013904223) >> 16) % limit;
  };
  for (int trial = 0; trial < 2000; ++trial) {
    const int m = 1 + below(30), n = trial % 2 ? m : 1 + below(30);
    Entries entries(below(m * n));
    for (auto &[i, j] : entries)
      i = below(1 + below(m)) / (1 + trial % 3), j = below(n);
    const ad::sparsity p(m, n, entries);
    jacobian_products(p);
    if (m == n)
      hessian_products(p);
  }
  for (const ad::sparsity &empty : {ad::sparsity(), ad::sparsity(3, 3, {})}) {
    jacobian_products(empty);
    hessian_products(empty);
  }
  jacobian_products(ad::sparsity(0, 3, {}));
  jacobian_products(ad::sparsity(3, 0, {}));
}

static void given_patterns() {
  const ad::sparsity p(2, 3, {{1, 2}, {0, 1}, {1, 0}, {1, 2}});
  EXPECT(p.indices() == std::vector({1, 0, 2}), 1);
  EXPECT(p == ad::sparsity(2, 3, {0, 2, 5}, {1, 1, 2, 0, 2}), 1);
  const ad::sparsity corner(2, 3, {{0, 0}});
  EXPECT(!p.contains(corner) && (p | corner).contains(corner) && (p | corner).contains(p), 1);
  EXPECT(p.contains(1, 2) && !p.contains(2, 0) && !p.contains(-1, 0), 1);

  REFUSES(ad::sparsity(2, 3, {{2, 0}}), "row is out of range");
  REFUSES(ad::sparsity(2, 3, {{0, -1}}), "column is out of range");
  REFUSES(ad::sparsity(2, 3, {0, 1}, {0}), "offsets");
  REFUSES(ad::sparsity(2, 3, {0, 2, 1}, {0}), "offsets");
  REFUSES(ad::sparsity(-1, 3, {}), "sizes");
  REFUSES(p | band(2, 0, 0), "different sizes");
  REFUSES(ad::hessian_plan(p), "square");
  double seed[3];
  REFUSES(ad::jacobian_plan(p).jvp_seed(3, seed), "no product");
  REFUSES(ad::jacobian_plan(p).recover<double>(nullptr), "all the plan's products");
}

int main() {
  structured();
  random_patterns();
  given_patterns();
  return failures;
}
