// Spans and Eigen's matrices are points, and so are its maps and expressions.
//
// REQUIRES: eigen
// RUN: %check %s %eigen -O1
#include "expect.h"
#include <Eigen/Core>
#include <adpass/adpass.hpp>

using Eigen::MatrixXd, Eigen::Vector2d, Eigen::VectorXd;

void scale(Eigen::Ref<VectorXd> x, double by) { x *= ad::stop_gradient(by); }
AD_RULE(scale, [](VectorXd &x, VectorXd &dx, double by, double change) {
  dx = by * dx + change * x;
  scale(x, by);
});

int main() {
  double numbers[3] = {2, 3, 5};
  const auto ends = [](std::span<const double> x) { return x.front() * x.back(); };
  const std::vector<double> by_tail = ad::grad(ends, std::span<const double>(numbers).subspan(1));
  EXPECT(by_tail[0], 5);
  const std::array<double, 3> by_all = ad::grad(ends, std::span(numbers));
  EXPECT(by_all[2], 2);

  const MatrixXd a{{1, 2}, {3, 4}, {5, 6}};
  const auto first = [](const MatrixXd &m, const Vector2d &v) { return m.row(1).dot(v); };
  const auto [by_matrix, by_vector] = ad::grad(first, a, Vector2d(7, 8));
  EXPECT(by_matrix.rows(), 3);
  EXPECT(by_matrix(1, 1), 8);
  EXPECT(by_vector[0], 3);

  const auto twice = [](const VectorXd &x) { return 2 * x; };
  const VectorXd pushed =
      ad::jvp(twice, Eigen::Map<VectorXd>(numbers, 3), a * Vector2d(1, 1)).derivative;
  EXPECT(pushed[2], 22);
  EXPECT(
      ad::hessian([](const Vector2d &x) { return x[0] * x.squaredNorm(); }, Vector2d(1, 3))[0][1],
      6);

  const auto scaled = [](VectorXd x) {
    scale(x.head(2), x[2]);
    return x.sum();
  };
  const VectorXd g = ad::grad(scaled, Eigen::Map<const VectorXd>(numbers, 3));
  EXPECT(g[0], 5);
  EXPECT(g[2], 6);
  return failures;
}
