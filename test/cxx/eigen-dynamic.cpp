// Dynamic Eigen: rectangular matrix-vector and matrix-matrix products, and array expressions.
//
// REQUIRES: eigen
// RUN: %check %s -O1 %eigen
#include "check.h"
#include <Eigen/Core>

double f(const double *x, int n) {
  const Eigen::VectorXd input = Eigen::Map<const Eigen::VectorXd>(x, n);
  Eigen::MatrixXd weights(2 * n + 1, n);
  for (int i = 0; i < weights.rows(); ++i)
    for (int j = 0; j < n; ++j)
      weights(i, j) = 0.3 * sin(i * j + x[j]);
  const Eigen::VectorXd hidden = (weights * input).array().tanh();
  const Eigen::MatrixXd gram = weights * weights.transpose();
  return hidden.dot(gram * hidden) + gram.cwiseAbs().sum();
}

int main() {
  const double x[] = {0.3, 1.1, -0.4, 0.9, 0.6};
  return CHECK(f, x);
}
