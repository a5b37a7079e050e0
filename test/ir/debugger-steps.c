// With -g, a debugger stops at the source's lines in both sweeps: forwards, and then backwards.
//
// REQUIRES: gdb
// RUN: %clang -g -O0 %s -o %t
// RUN: gdb -q -batch -nx -ex 'break %s:16' -ex run -ex backtrace \
// RUN:   $(yes -- -ex step | head -n 12) %t | FileCheck %s
// CHECK: #0 {{.*}}wave
// CHECK: #{{.*}} main
// CHECK: 17{{[[:space:]]+}}double damped
// CHECK: 18{{[[:space:]]+}}return
// CHECK: 17{{[[:space:]]+}}double damped
// CHECK: 16{{[[:space:]]+}}double swing
double __autodiff(void *, ...);

static double wave(double x, double y) {
  double swing = x * y;
  double damped = swing / (1 + x);
  return damped * damped;
}

int main(int argc, char **argv) { return __autodiff((void *)wave, 1.0 * argc, 2.0) < 0; }
