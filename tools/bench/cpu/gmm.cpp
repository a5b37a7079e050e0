// Log-likelihood of a Gaussian mixture, less its constant; the gradient is to all the parameters.
//
// Component c has the weight softmax(logits)[c] and the inverse covariance Q'Q. Q is lower
// triangular, and its `shape` holds the logarithms of the diagonal, then the rest row by row.
#include "workload.h"

int shape_size(int d) { return d * (d + 1) / 2; }

double log_sum_exp(const double *x, int n) {
  double top = x[0], sum = 0;
  for (int i = 1; i < n; ++i)
    top = std::max(top, x[i]);
  for (int i = 0; i < n; ++i)
    sum += std::exp(x[i] - top);
  return top + std::log(sum);
}

double squared_norm(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += x[i] * x[i];
  return sum;
}

// z = Q x
void whiten(const double *diagonal, const double *lower, const double *x, double *z, int d) {
  for (int i = 0; i < d; ++i) {
    double sum = diagonal[i] * x[i];
    for (int j = 0; j < i; ++j)
      sum += lower[i * (i - 1) / 2 + j] * x[j];
    z[i] = sum;
  }
}

void unpack(const double *shapes, double *diagonals, double *log_determinants, int d, int k) {
  for (int c = 0; c < k; ++c) {
    log_determinants[c] = 0;
    for (int i = 0; i < d; ++i) {
      log_determinants[c] += shapes[c * shape_size(d) + i];
      diagonals[c * d + i] = std::exp(shapes[c * shape_size(d) + i]);
    }
  }
}

double primal(const double *logits, const double *means, const double *shapes, const double *points,
              int d, int k, int n) {
  Vector diagonals(k * d), log_determinants(k), centred(d), z(d), scores(k);
  unpack(shapes, diagonals.data(), log_determinants.data(), d, k);
  double total = 0;
  for (int p = 0; p < n; ++p) {
    for (int c = 0; c < k; ++c) {
      for (int i = 0; i < d; ++i)
        centred[i] = points[p * d + i] - means[c * d + i];
      whiten(&diagonals[c * d], shapes + c * shape_size(d) + d, centred.data(), z.data(), d);
      scores[c] = logits[c] + log_determinants[c] - 0.5 * squared_norm(z.data(), d);
    }
    total += log_sum_exp(scores.data(), k);
  }
  return total - n * log_sum_exp(logits, k);
}

void generated(const double *logits, double *dlogits, const double *means, double *dmeans,
               const double *shapes, double *dshapes, const double *points, int d, int k, int n) {
  AUTODIFF(primal, ad_dup, logits, dlogits, ad_dup, means, dmeans, ad_dup, shapes, dshapes,
           ad_const, points, ad_const, d, ad_const, k, ad_const, n);
}

void softmax(double *x, int n) {
  const double top = *std::max_element(x, x + n);
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += x[i] = std::exp(x[i] - top);
  for (int i = 0; i < n; ++i)
    x[i] /= sum;
}

// Adds the outer product of dz = -share * z and x to dq, and dz to dz_total. Whole rows vectorise
// better than a triangle's.
void accumulate(double share, const double *z, const double *x, double *__restrict dq,
                double *__restrict dz_total, int d) {
  for (int i = 0; i < d; ++i)
    dz_total[i] -= share * z[i];
  for (int i = 0; i < d; ++i)
    for (int j = 0; j < d; ++j)
      dq[i * d + j] -= share * z[i] * x[j];
}

// One point at a time. What is linear in the adjoints and the same for all points is done once,
// last.
void hand(const double *logits, double *dlogits, const double *means, double *dmeans,
          const double *shapes, double *dshapes, const double *points, int d, int k, int n) {
  Vector diagonals(k * d), log_determinants(k), centred(k * d), z(k * d), shares(k);
  Vector share_total(k), dz_total(k * d), dq(k * d * d);
  unpack(shapes, diagonals.data(), log_determinants.data(), d, k);
  for (int p = 0; p < n; ++p) {
    for (int c = 0; c < k; ++c) {
      for (int i = 0; i < d; ++i)
        centred[c * d + i] = points[p * d + i] - means[c * d + i];
      whiten(&diagonals[c * d], shapes + c * shape_size(d) + d, &centred[c * d], &z[c * d], d);
      shares[c] = logits[c] + log_determinants[c] - 0.5 * squared_norm(&z[c * d], d);
    }
    softmax(shares.data(), k);
    for (int c = 0; c < k; ++c) {
      share_total[c] += shares[c];
      accumulate(shares[c], &z[c * d], &centred[c * d], &dq[c * d * d], &dz_total[c * d], d);
    }
  }
  std::copy_n(logits, k, shares.data());
  softmax(shares.data(), k);
  for (int c = 0; c < k; ++c) {
    dlogits[c] += share_total[c] - n * shares[c];
    for (int i = 0, at = c * shape_size(d) + d; i < d; ++i) {
      const int row = c * d + i;
      dshapes[c * shape_size(d) + i] += share_total[c] + diagonals[row] * dq[row * d + i];
      dmeans[row] -= diagonals[row] * dz_total[row];
      for (int j = 0; j < i; ++j, ++at)
        dshapes[at] += dq[row * d + j], dmeans[c * d + j] -= shapes[at] * dz_total[row];
    }
  }
}

int main(int count, char **arguments) {
  const Bench bench(count, arguments);
  const int d = at_run_time(32), k = at_run_time(25), n = bench.scaled(2000);
  const Vector points = uniform(n * d, -1, 1, 1);
  Vector x = uniform(k * (1 + d + shape_size(d)), -0.3, 0.3, 2), dx(x.size());
  double *logits = x.data(), *means = logits + k, *shapes = means + k * d;
  double *dlogits = dx.data(), *dmeans = dlogits + k, *dshapes = dmeans + k * d;
  bench.compare(
      dx, [&] { keep(primal(logits, means, shapes, points.data(), d, k, n)); },
      [&] { hand(logits, dlogits, means, dmeans, shapes, dshapes, points.data(), d, k, n); },
      [&] { generated(logits, dlogits, means, dmeans, shapes, dshapes, points.data(), d, k, n); });
}
