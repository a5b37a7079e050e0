// The entry points that PyTorch calls match closed forms, keep to their stream and leave the seed
// alone.
// RUN: %check %s -O2
#include "../../docs/examples/rational.cu"

#include "expect.h"
#include <vector>

using Entry = const char *(cudaStream_t, int64_t, void **);
template <class Real> using Arrays = std::vector<std::vector<Real>>;

// Returns the arrays as the call leaves them. On any other stream it would miss their upload.
template <class Real> Arrays<Real> call(Entry *entry, Arrays<Real> arrays) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  std::vector<void *> device(arrays.size());
  for (size_t k = 0; k < arrays.size(); ++k) {
    const size_t bytes = arrays[k].size() * sizeof(Real);
    cudaMalloc(&device[k], bytes);
    cudaMemcpyAsync(device[k], arrays[k].data(), bytes, cudaMemcpyDefault, stream);
  }
  failures += entry(stream, arrays[0].size(), device.data()) != nullptr;
  for (size_t k = 0; k < arrays.size(); ++k)
    cudaMemcpyAsync(arrays[k].data(), device[k], arrays[k].size() * sizeof(Real), cudaMemcpyDefault,
                    stream);
  failures += cudaStreamSynchronize(stream) != cudaSuccess;
  for (void *array : device)
    cudaFree(array);
  cudaStreamDestroy(stream);
  return arrays;
}

template <class Real> void check(Entry *forward, Entry *backward, Entry *jvp, int n) {
  const std::vector<Real> a{0.1, 1, 0.5, -0.3, 0.2, 0.05}, b{0.4, -0.2, 0.1, 0.3};
  const std::vector<Real> da{1, 0, -1, 0.5, 0.25, 2}, db{0.5, 1, -1, 0.25}, unset(n, NAN);
  std::vector<Real> x(n), seed(n);
  for (int i = 0; i < n; ++i) {
    x[i] = sin(i + 1) / 2;
    seed[i] = (2 + cos(i)) / n;
  }
  const auto y = call<Real>(forward, {x, a, b, unset})[3];
  const auto dy = call<Real>(jvp, {x, a, b, seed, da, db, unset})[6];
  const auto back = call<Real>(backward, {x, a, b, seed, unset, da, db});
  failures += back[3] != seed;

  std::vector<double> by_a(da.begin(), da.end()), by_b(db.begin(), db.end());
  for (int i = 0; i < n; ++i) {
    const auto power = [&](int k) { return pow(double{x[i]}, k); };
    double p = 0, p_slope = 0, q = 0, q_slope = 0;
    for (int k = 0; k < 6; ++k) {
      p += a[k] * power(k);
      p_slope += k * a[k] * power(k - 1);
    }
    for (int k = 0; k < 4; ++k) {
      q += b[k] * power(k + 1);
      q_slope += (k + 1) * b[k] * power(k);
    }
    const double by_p = 1 / (1 + fabs(q)), by_q = -p * by_p * by_p * copysign(1.0, q);
    double tangent = (by_p * p_slope + by_q * q_slope) * seed[i];
    EXPECT(y[i], p * by_p);
    EXPECT(back[4][i], tangent);
    for (int k = 0; k < 6; ++k) {
      tangent += by_p * power(k) * da[k];
      by_a[k] += by_p * power(k) * seed[i];
    }
    for (int k = 0; k < 4; ++k) {
      tangent += by_q * power(k + 1) * db[k];
      by_b[k] += by_q * power(k + 1) * seed[i];
    }
    EXPECT(dy[i], tangent);
  }
  for (int k = 0; k < 6; ++k)
    EXPECT(back[5][k], by_a[k]);
  for (int k = 0; k < 4; ++k)
    EXPECT(back[6][k], by_b[k]);
}

int main() {
  for (const int n : {0, 1, 300}) {
    check<float>(rational_forward_float, rational_backward_float, rational_jvp_float, n);
    check<double>(rational_forward_double, rational_backward_double, rational_jvp_double, n);
  }
  return failures != 0;
}
