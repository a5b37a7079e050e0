// The usual rule for a solve passes tangents through Eigen's solver, which skips zeros.
//
// REQUIRES: eigen
// RUN: %clangxx -O1 -DNDEBUG %eigen %s -o %t 2>&1 | FileCheck %s
// RUN: %t
#include "expect.h"
#include <Eigen/Core>
#include <adpass/adpass.hpp>

using Eigen::MatrixXd, Eigen::VectorXd;

// CHECK: this rule compares a tangent with zero
VectorXd solve(const MatrixXd &a, const VectorXd &b) {
  return a.triangularView<Eigen::Lower>().solve(b);
}
AD_RULE(solve, [](const MatrixXd &a, const MatrixXd &da, const VectorXd &b, const VectorXd &db) {
  const VectorXd x = solve(a, b);
  return std::pair{x, solve(a, db - da.lazyProduct(x))};
});

int main() {
  const MatrixXd a{{2, 0}, {1, 4}};
  const VectorXd g = ad::grad([&](const VectorXd &b) { return solve(a, b)[1]; }, VectorXd::Ones(2));
  EXPECT(g[0], -0.125);
  EXPECT(g[1], 0.25);
  return failures;
}
