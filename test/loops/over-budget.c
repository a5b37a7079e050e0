// A loop in a recursive function isn't checkpointed, so the program says that it broke its budget.
//
// RUN: %clang -O2 %s -lm -o %t -mllvm -adpass-memory-budget=1M && %t 2>&1 | FileCheck %s
// CHECK: warning: a loop needs more memory than -adpass-memory-budget allows
#include "expect.h"

double __autodiff(void *, ...);

static double decay(double x, int depth, int steps) {
  for (int step = 0; step < steps; ++step)
    x -= 1e-6 * x * x;
  return depth ? decay(x, depth - 1, steps) : x;
}

int main(void) {
  // x' = -x^2 has the solution x / (1 + x t).
  const double slope = __autodiff((void *)decay, 1.0, 1, 1500000);
  return fabs(slope - 1.0 / 16) > 1e-5;
}
