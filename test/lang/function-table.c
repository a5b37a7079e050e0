// Calls through a constant table of function pointers, one of them a maths library function, and
// through a callback with a context. Built with debug information.
//
// RUN: %check %s -O0 -g
// RUN: %check %s -O2 -g
#include "check.h"

static double softplus(double t) { return log1p(exp(t)); }
static double logistic(double t) { return 1 / (1 + exp(-t)); }
static double (*const activations[])(double) = {softplus, logistic, tanh};

typedef struct {
  int kind;
  double slope;
} Neuron;

static double respond(double t, const void *context) {
  const Neuron *neuron = context;
  return activations[neuron->kind](neuron->slope * t);
}

__attribute__((noinline)) double midpoint_rule(double (*g)(double, const void *),
                                               const void *context, double to) {
  double sum = 0;
  for (int k = 0; k < 4; ++k)
    sum += g(to * (k + 0.5) / 4, context);
  return sum * to / 4;
}

double f(const double *x, int n) {
  double signal = 1;
  for (int i = 0; i < n; ++i)
    signal = midpoint_rule(respond, &(Neuron){i % 3, x[i]}, signal + 1);
  return signal;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(f, x);
}
