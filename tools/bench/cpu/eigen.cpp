// An autoencoder with one hidden layer, in Eigen's dynamic matrices, a batch of samples at a time.
// The gradient of its loss is to both layers' weights, through Eigen's own vectorised products.
#include "workload.h"

#define EIGEN_NO_DEBUG
#include <Eigen/Core>

using Matrix = Eigen::MatrixXd;
using View = Eigen::Map<const Matrix>;

// The weights are the encoder's h x d matrix, then the decoder's d x h.
double primal(const double *weights, const double *samples, int d, int h, int batch, int batches) {
  const View encoder(weights, h, d), decoder(weights + h * d, d, h);
  double loss = 0;
  for (int b = 0; b < batches; ++b) {
    const View x(samples + b * batch * d, d, batch);
    const Matrix code = (encoder * x).array().tanh();
    loss += 0.5 * (decoder * code - x).squaredNorm();
  }
  return loss;
}

void generated(const double *weights, double *dweights, const double *samples, int d, int h,
               int batch, int batches) {
  AUTODIFF(primal, ad_dup, weights, dweights, ad_const, samples, ad_const, d, ad_const, h, ad_const,
           batch, ad_const, batches);
}

// Backpropagation, batch by batch: five products, into matrices that are allocated once.
void hand(const double *weights, double *dweights, const double *samples, int d, int h, int batch,
          int batches) {
  const View encoder(weights, h, d), decoder(weights + h * d, d, h);
  Eigen::Map<Matrix> dencoder(dweights, h, d), ddecoder(dweights + h * d, d, h);
  Matrix code(h, batch), residual(d, batch), dcode(h, batch);
  for (int b = 0; b < batches; ++b) {
    const View x(samples + b * batch * d, d, batch);
    code.noalias() = encoder * x;
    code = code.array().tanh();
    residual.noalias() = decoder * code;
    residual -= x;
    ddecoder.noalias() += residual * code.transpose();
    dcode.noalias() = decoder.transpose() * residual;
    dcode.array() *= 1 - code.array().square();
    dencoder.noalias() += dcode * x.transpose();
  }
}

int main(int count, char **arguments) {
  const Bench bench(count, arguments);
  const int d = at_run_time(96), h = at_run_time(48), batch = at_run_time(64),
            batches = bench.scaled(100);
  const Vector samples = uniform(batches * batch * d, -1, 1, 1),
               w = uniform(2 * h * d, -0.2, 0.2, 2);
  Vector dw(w.size());
  bench.compare(
      dw, [&] { keep(primal(w.data(), samples.data(), d, h, batch, batches)); },
      [&] { hand(w.data(), dw.data(), samples.data(), d, h, batch, batches); },
      [&] { generated(w.data(), dw.data(), samples.data(), d, h, batch, batches); });
}
