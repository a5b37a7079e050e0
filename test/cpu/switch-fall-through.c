// A switch inside a loop, with shared labels, fall-through, a default and a continue.
//
// RUN: %check %s
#include "check.h"

double f(const double *x, int n) {
  double state = 0.5;
  for (int step = 0; step < 2 * n; ++step) {
    const double input = x[step % n];
    switch (step % 7) {
    case 0:
      state += input * input;
      break;
    case 1:
    case 4:
      state *= cos(input);
      // fall through
    case 2:
      state = tanh(state + input);
      break;
    case 5:
      continue;
    default:
      state -= 0.3 * state * input;
    }
    state *= 0.9;
  }
  return state;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9, 0.6};
  return CHECK(f, x);
}
