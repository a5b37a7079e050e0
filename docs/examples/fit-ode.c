// Fits the four rates of the Lotka-Volterra predator-prey model to observed populations, by
// gradient descent. The gradient is taken through the whole Runge-Kutta integration.
//
//   clang -O2 -fpass-plugin=libADPass.so fit-ode.c -lm
#include <math.h>
#include <stdio.h>
#include <string.h>

extern int ad_const, ad_dup;
void __autodiff(void *, ...);

enum { BIRTH, PREDATION, GROWTH, DEATH, RATES };
enum { OBSERVATIONS = 20, STEPS_PER_OBSERVATION = 5 };

typedef struct {
  double prey, predators;
} State;

static const State initial = {2.0, 1.0};

static State slope(const double *rate, State s) {
  return (State){s.prey * (rate[BIRTH] - rate[PREDATION] * s.predators),
                 s.predators * (rate[GROWTH] * s.prey - rate[DEATH])};
}

static State along(State s, State direction, double h) {
  return (State){s.prey + h * direction.prey, s.predators + h * direction.predators};
}

// Integrates from one observation to the next, by the classical Runge-Kutta method.
static State advance(const double *rate, State s) {
  const double h = 0.05;
  for (int step = 0; step < STEPS_PER_OBSERVATION; ++step) {
    const State k1 = slope(rate, s);
    const State k2 = slope(rate, along(s, k1, h / 2));
    const State k3 = slope(rate, along(s, k2, h / 2));
    const State k4 = slope(rate, along(s, k3, h));
    s = along(along(along(along(s, k1, h / 6), k2, h / 3), k3, h / 3), k4, h / 6);
  }
  return s;
}

// The mean squared distance between the model and the observations.
static double loss(const double *rate, const State *observed) {
  State s = initial;
  double sum = 0;
  for (int i = 0; i < OBSERVATIONS; ++i) {
    s = advance(rate, s);
    const State miss = along(s, observed[i], -1);
    sum += miss.prey * miss.prey + miss.predators * miss.predators;
  }
  return sum / OBSERVATIONS;
}

// Steps downhill from `rate`, further after a step that lowers the loss and less far otherwise.
static void fit(double *rate, const State *observed) {
  double best = loss(rate, observed), step_size = 0.01;
  for (int step = 0; step < 5000 && best > 1e-12; ++step) {
    if (step % 200 == 0)
      printf("step %4d  loss %.3e\n", step, best);

    double gradient[RATES] = {0};
    __autodiff((void *)loss, ad_dup, rate, gradient, ad_const, observed);

    double trial[RATES];
    for (int k = 0; k < RATES; ++k)
      trial[k] = rate[k] - step_size * gradient[k];
    const double value = loss(trial, observed);
    if (value < best) {
      memcpy(rate, trial, sizeof trial);
      best = value;
      step_size *= 1.2;
    } else {
      step_size /= 2;
    }
  }
}

int main(void) {
  const char *const name[RATES] = {"prey birth", "predation", "predator growth", "predator death"};
  const double truth[RATES] = {1.3, 0.9, 0.7, 1.1};
  State observed[OBSERVATIONS];
  for (int i = 0; i < OBSERVATIONS; ++i)
    observed[i] = advance(truth, i == 0 ? initial : observed[i - 1]);

  double rate[RATES] = {1, 1, 1, 1};
  fit(rate, observed);

  int recovered = 1;
  printf("\n%-16s %8s %8s\n", "rate", "fitted", "true");
  for (int k = 0; k < RATES; ++k) {
    printf("%-16s %8.4f %8.4f\n", name[k], rate[k], truth[k]);
    recovered &= fabs(rate[k] - truth[k]) < 1e-4;
  }
  puts(recovered ? "The true rates were recovered." : "The true rates were NOT recovered.");
  return !recovered;
}
