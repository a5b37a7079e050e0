// Eigen, unchanged: a sparse matrix from triplets, its Cholesky factor with a fill-reducing order,
// and conjugate gradients.
//
// REQUIRES: eigen
// RUN: %check %s %eigen -O2
#include "check.h"
#include <Eigen/Sparse>
#include <vector>

static double compliance(const double *x, int n) {
  const int size = 3 * n;
  std::vector<Eigen::Triplet<double>> springs;
  Eigen::VectorXd load(size);
  for (int i = 0; i < size; ++i) {
    const int j = (2 * i + 1) % size;
    const double stiffness = exp(x[i % n]);
    springs.insert(springs.end(), {{i, i, stiffness + 1}, {j, j, stiffness}});
    springs.insert(springs.end(), {{i, j, -stiffness}, {j, i, -stiffness}});
    load[i] = sin(i * x[0]);
  }
  Eigen::SparseMatrix<double> matrix(size, size);
  matrix.setFromTriplets(springs.begin(), springs.end());
  const Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> direct(matrix);
  const Eigen::VectorXd shape = direct.solve(load);
  Eigen::ConjugateGradient<Eigen::SparseMatrix<double>, Eigen::Lower | Eigen::Upper> iterative(
      matrix);
  return load.dot(iterative.solve(shape).eval());
}

int main() {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(compliance, x);
}
