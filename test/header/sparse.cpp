// Detection keeps entries that are zero at the point, and sparse matrices match closed forms.
//
// RUN: %clangxx -O0 -std=c++17 -Wall -Wextra -Werror %s -o %t && %t
// RUN: %clangxx -O2 -Wall -Wextra -Werror %s -o %t && %t
#include "expect.h"
#include <adpass/adpass.hpp>
#include <cstring>

using Vector = std::vector<double>;

static void zero_at_the_point() {
  const auto field = [](const std::array<float, 4> &x) {
    return std::array<double, 4>{x[0] * x[1], fmaxf(x[1], x[3] - 1), 7, floorf(x[0]) + x[2]};
  };
  EXPECT(ad::jacobian_sparsity(field, std::array<float, 4>{}) ==
             ad::sparsity(4, 4, {{0, 0}, {0, 1}, {1, 1}, {1, 3}, {3, 2}}),
         1);

  const auto energy = [](const long double *x) { return x[0] * x[1] * x[2] + 3 * x[3]; };
  const long double origin[4] = {};
  EXPECT(ad::hessian_sparsity(energy, origin, 4) ==
             ad::sparsity(4, 4, {{0, 1}, {0, 2}, {1, 0}, {1, 2}, {2, 0}, {2, 1}}),
         1);
}

// A stencil, and a last row that sums everything.
static void constrained(const double *x, size_t n, double *y, size_t m) {
  for (size_t i = 0; i + 1 < n; ++i)
    y[i] = x[i] * x[i + 1];
  for (size_t i = 0; i < n; ++i)
    y[m - 1] += x[i] * x[i];
}

static void dense_row() {
  const int n = 20000;
  Vector x(n);
  const ad::jacobian_plan plan(ad::jacobian_sparsity(constrained, x.data(), n, n));
  EXPECT(plan.jvps(), 2);
  EXPECT(plan.vjps(), 1);
  for (int i = 0; i < n; ++i)
    x[i] = i;
  const auto jacobian = ad::sparse_jacobian(constrained, x.data(), n, n, plan);
  EXPECT(jacobian.nonzeros(), 3 * n - 2);
  for (int i = 0; i + 1 < n; ++i) {
    EXPECT(jacobian(i, i), i + 1);
    EXPECT(jacobian(i, i + 1), i);
    EXPECT(jacobian(n - 1, i), 2 * i);
  }
}

// Each step of diffusion widens the band. A long run fills the matrix, and its rows then share
// most of their history.
static void time_stepping() {
  const int n = 70;
  for (const int steps : {1, 10, 2000}) {
    const auto diffuse = [steps](Vector u) {
      for (int step = 0; step < steps; ++step) {
        const Vector old = u;
        for (int i = 0; i + 1 < n; ++i)
          u[i] = (old[i] + old[i + 1]) / 2;
      }
      return u;
    };
    const auto jacobian = ad::sparse_jacobian(diffuse, Vector(n));
    for (int i = 0; i < n; ++i) {
      EXPECT(jacobian.offsets[i + 1] - jacobian.offsets[i], std::min(steps + 1, n - i));
      double sum = 0;
      for (int j = 0; j < n; ++j)
        sum += jacobian(i, j);
      EXPECT(sum, 1);
    }
  }
}

// The last variable scales every term, and the first interacts with those that are close to it.
static double contact(const Vector &x) {
  double energy = 0;
  for (size_t i = 0; i + 1 < x.size(); ++i)
    energy += x.back() * x[i] * x[i];
  for (size_t i = 1; x[i] - x[0] < 1; ++i)
    energy += 5 * x[0] * x[i];
  return energy;
}

static bool refuses(const Vector &x, const ad::sparsity &pattern, const char *words) {
  try {
    ad::sparse_hessian(contact, x, pattern);
  } catch (const std::invalid_argument &error) {
    return strstr(error.what(), words);
  }
  return false;
}

static void patterns_that_miss() {
  const Vector apart{1, 3, 4, 7}, touching{1, 1.5, 4, 7};
  const ad::sparsity arrow = ad::hessian_sparsity(contact, apart);
  const ad::sparsity needed = ad::hessian_sparsity(contact, touching);
  EXPECT(ad::hessian_plan(arrow).hvps(), 2);
  EXPECT(arrow.contains(needed), 0);
  const auto hessian = ad::sparse_hessian(contact, touching, arrow | needed);
  EXPECT(hessian(1, 0), 5);
  EXPECT(hessian(1, 1), 14);
  EXPECT(hessian(3, 2), 8);
  EXPECT(hessian(2, 3), 8);

  EXPECT(refuses(apart, ad::sparsity(4, 4, {}), "misses a non-zero in row 0"), 1);
  const ad::sparsity without_third(4, 4, {{0, 0}, {1, 1}, {3, 0}, {3, 1}});
  EXPECT(refuses(apart, without_third, "misses a non-zero in row 2"), 1);
  EXPECT(refuses(apart, ad::sparsity(3, 3, {}), "size"), 1);
}

// A detection that starts inside another, and one that ends in an exception, disturb nothing.
static int inner_nonzeros;
static void (*volatile interrupt)() = [] {
  const auto throwing = [](const Vector &x) { return x.at(2); };
  try {
    ad::jacobian_sparsity(throwing, Vector(2));
  } catch (const std::out_of_range &) {
    inner_nonzeros = ad::jacobian_sparsity(throwing, Vector(3)).nonzeros();
  }
};

static void reentrant() {
  const auto outer = [](const double *x) {
    const double first = x[0] + x[1];
    interrupt();
    return first + x[3];
  };
  EXPECT(ad::jacobian_sparsity(outer, Vector(4)).indices() == std::vector({0, 1, 3}), 1);
  EXPECT(inner_nonzeros, 1);
}

int main() {
  zero_at_the_point();
  dense_row();
  time_stepping();
  patterns_that_miss();
  reentrant();
  return failures;
}
