// The likelihood of a Gaussian process through Eigen's dynamic Cholesky factorisation and solve.
//
// REQUIRES: eigen
// RUN: %check %s -O0 %eigen
#include "check.h"
#include <Eigen/Cholesky>

double f(const double *x, int n) {
  const double length = x[0], noise = x[1];
  const Eigen::VectorXd observed = Eigen::Map<const Eigen::VectorXd>(x + 2, n - 2);
  Eigen::MatrixXd covariance(n - 2, n - 2);
  for (int i = 0; i < n - 2; ++i)
    for (int j = 0; j < n - 2; ++j)
      covariance(i, j) = exp(-(i - j) * (i - j) / (length * length)) + (i == j) * noise;
  const Eigen::LLT<Eigen::MatrixXd> factor(covariance);
  return 0.5 * observed.dot(factor.solve(observed)) +
         factor.matrixLLT().diagonal().array().log().sum();
}

int main() {
  const double x[] = {1.4, 0.3, -0.4, 0.9, 0.2, 0.6};
  return CHECK(f, x);
}
