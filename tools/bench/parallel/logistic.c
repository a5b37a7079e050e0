// The loss of a logistic regression. Every thread reads all of the weights.
#include "timing.h"
#include <math.h>

extern int ad_const, ad_dup;
void __autodiff(void *, ...);

enum { SAMPLES = 200000, FEATURES = 32 };
static double weights[FEATURES], slopes[FEATURES], *samples;
static volatile double result;

static double loss(const double *w, const double *x) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < SAMPLES; ++i) {
    double z = 0;
    for (int j = 0; j < FEATURES; ++j)
      z += w[j] * x[i * FEATURES + j];
    sum += log1p(exp(i % 2 ? z : -z));
  }
  return sum;
}

static void primal(void) { result = loss(weights, samples); }
static void gradient(void) { __autodiff((void *)loss, ad_dup, weights, slopes, ad_const, samples); }

int main(void) {
  samples = malloc(sizeof(double) * SAMPLES * FEATURES);
  for (int i = 0; i < SAMPLES * FEATURES; ++i)
    weights[i % FEATURES] = samples[i] = sin(i);
  compare(primal, gradient, 0);
}
