// With -g, a debugger stops at the source's lines in both sweeps: forwards, and then backwards.
//
// REQUIRES: gdb
// RUN: %clang -g -O0 %s -lm -o %t
// RUN: gdb -q -batch -nx -ex 'break %s:16' -ex run -ex backtrace -ex 'python \
// RUN:   [gdb.execute("step") for _ in range(24)]' %t | FileCheck %s
#include <math.h>

double __autodiff(void *, ...);

// CHECK: #0 {{.*}}wave
// CHECK: #{{.*}} main
// CHECK: 17{{[[:space:]]+}}double damped
// CHECK: 16{{[[:space:]]+}}double swing
static double wave(double x, double y) {
  double swing = sin(x * y);
  double damped = swing * exp(-x);
  return damped * damped;
}

int main(int argc, char **argv) { return __autodiff((void *)wave, 1.0 * argc, 2.0) > 0; }
