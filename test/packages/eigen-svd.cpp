// Eigen, unchanged: the singular values of a dynamic matrix, and a least-squares fit through them.
//
// REQUIRES: eigen
// RUN: %check %s %eigen -O2
#include "check.h"
#include <Eigen/SVD>

static double fit(const double *x, int n) {
  Eigen::MatrixXd design(n + 2, 3);
  for (int i = 0; i < design.rows(); ++i)
    for (int j = 0; j < design.cols(); ++j)
      design(i, j) = sin(x[(i + j) % n] * (j + 1) + i);
  const Eigen::JacobiSVD<Eigen::MatrixXd> svd(design, Eigen::ComputeThinU | Eigen::ComputeThinV);
  const Eigen::VectorXd weights = svd.solve(Eigen::VectorXd::LinSpaced(n + 2, x[0], 2));
  return svd.singularValues().array().log().sum() + weights.array().exp().maxCoeff();
}

int main() {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(fit, x);
}
