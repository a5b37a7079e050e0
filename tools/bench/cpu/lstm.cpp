// A stacked LSTM predicts the next vector of a sequence; the gradient of its loss is to the
// weights.
//
// A layer's weights are a dense 4h x 2h matrix, applied to its input and its own last output, then
// 4h biases. The gates are in the order input, forget, output, candidate.
#include "workload.h"

#include <tuple>

int layer_size(int h) { return 4 * h * (2 * h + 1); }

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

void affine(const double *weights, const double *x, double *y, int rows, int columns) {
  for (int r = 0; r < rows; ++r) {
    double sum = weights[rows * columns + r];
    for (int c = 0; c < columns; ++c)
      sum += weights[r * columns + c] * x[c];
    y[r] = sum;
  }
}

void update(const double *weights, const double *input, double *hidden, double *cell, int h) {
  Vector joined(2 * h), gates(4 * h);
  for (int i = 0; i < h; ++i)
    joined[i] = input[i], joined[h + i] = hidden[i];
  affine(weights, joined.data(), gates.data(), 4 * h, 2 * h);
  for (int i = 0; i < h; ++i) {
    cell[i] = sigmoid(gates[h + i]) * cell[i] + sigmoid(gates[i]) * std::tanh(gates[3 * h + i]);
    hidden[i] = sigmoid(gates[2 * h + i]) * std::tanh(cell[i]);
  }
}

double primal(const double *weights, const double *sequence, int layers, int h, int steps) {
  Vector input(h), hidden(layers * h), cell(layers * h);
  double loss = 0;
  for (int t = 0; t < steps; ++t) {
    // Copied, so that `signal` never points to constant data, which not every tool allows for.
    for (int i = 0; i < h; ++i)
      input[i] = sequence[t * h + i];
    const double *signal = input.data(), *next = sequence + (t + 1) * h;
    for (int l = 0; l < layers; ++l) {
      update(weights + l * layer_size(h), signal, &hidden[l * h], &cell[l * h], h);
      signal = &hidden[l * h];
    }
    for (int i = 0; i < h; ++i)
      loss += 0.5 * (signal[i] - next[i]) * (signal[i] - next[i]);
  }
  return loss;
}

void generated(const double *weights, double *dweights, const double *sequence, int layers, int h,
               int steps) {
  AUTODIFF(primal, ad_dup, weights, dweights, ad_const, sequence, ad_const, layers, ad_const, h,
           ad_const, steps);
}

void affine_adjoint(const double *weights, double *__restrict dweights, const double *x,
                    double *__restrict dx, const double *dy, int rows, int columns) {
  std::fill_n(dx, columns, 0);
  for (int r = 0; r < rows; ++r) {
    dweights[rows * columns + r] += dy[r];
    for (int c = 0; c < columns; ++c) {
      dweights[r * columns + c] += dy[r] * x[c];
      dx[c] += dy[r] * weights[r * columns + c];
    }
  }
}

// Backpropagation through time. Each step of each layer keeps 8h values, and nothing is recomputed.
void hand(const double *weights, double *dweights, const double *sequence, int layers, int h,
          int steps) {
  Vector tape(steps * layers * 8 * h), hidden(layers * h), cell(layers * h), dsignal(steps * h);
  auto record = [&](int t, int l) {
    double *at = &tape[(t * layers + l) * 8 * h];
    return std::tuple{at, at + 2 * h, at + 6 * h, at + 7 * h};
  };
  for (int t = 0; t < steps; ++t) {
    const double *signal = sequence + t * h, *next = signal + h;
    for (int l = 0; l < layers; ++l) {
      auto [joined, gates, old_cell, squashed] = record(t, l);
      std::copy_n(signal, h, joined), std::copy_n(&hidden[l * h], h, joined + h);
      affine(weights + l * layer_size(h), joined, gates, 4 * h, 2 * h);
      for (int i = 0; i < 3 * h; ++i)
        gates[i] = sigmoid(gates[i]);
      for (int i = 3 * h; i < 4 * h; ++i)
        gates[i] = std::tanh(gates[i]);
      for (int i = 0; i < h; ++i) {
        old_cell[i] = cell[l * h + i];
        cell[l * h + i] = gates[h + i] * old_cell[i] + gates[i] * gates[3 * h + i];
        squashed[i] = std::tanh(cell[l * h + i]);
        hidden[l * h + i] = gates[2 * h + i] * squashed[i];
      }
      signal = &hidden[l * h];
    }
    for (int i = 0; i < h; ++i)
      dsignal[t * h + i] = signal[i] - next[i];
  }
  Vector dhidden(layers * h), dcell(layers * h), dgates(4 * h), djoined(2 * h);
  for (int t = steps - 1; t >= 0; --t) {
    const double *from_above = &dsignal[t * h];
    for (int l = layers - 1; l >= 0; --l) {
      auto [joined, gates, old_cell, squashed] = record(t, l);
      for (int i = 0; i < h; ++i) {
        const double in = gates[i], forget = gates[h + i], out = gates[2 * h + i],
                     candidate = gates[3 * h + i];
        const double dh = dhidden[l * h + i] + from_above[i];
        const double dc = dcell[l * h + i] + dh * out * (1 - squashed[i] * squashed[i]);
        dgates[i] = dc * candidate * in * (1 - in);
        dgates[h + i] = dc * old_cell[i] * forget * (1 - forget);
        dgates[2 * h + i] = dh * squashed[i] * out * (1 - out);
        dgates[3 * h + i] = dc * in * (1 - candidate * candidate);
        dcell[l * h + i] = dc * forget;
      }
      const int first = l * layer_size(h);
      affine_adjoint(weights + first, dweights + first, joined, djoined.data(), dgates.data(),
                     4 * h, 2 * h);
      std::copy_n(&djoined[h], h, &dhidden[l * h]);
      from_above = djoined.data();
    }
  }
}

int main(int count, char **arguments) {
  const Bench bench(count, arguments);
  const int layers = at_run_time(2), h = at_run_time(64), steps = bench.scaled(256);
  const Vector sequence = uniform((steps + 1) * h, -1, 1, 1);
  Vector w = uniform(layers * layer_size(h), -0.2, 0.2, 2), dw(w.size());
  bench.compare(
      dw, [&] { keep(primal(w.data(), sequence.data(), layers, h, steps)); },
      [&] { hand(w.data(), dw.data(), sequence.data(), layers, h, steps); },
      [&] { generated(w.data(), dw.data(), sequence.data(), layers, h, steps); });
}
