// A tape that outgrows the address space stops the program, whether it is reserved at once or trip
// by trip.
//
// RUN: %each_level %clang %level -mllvm -adpass-memory-budget=unlimited %s -o %t && \
// RUN:   not --crash bash -c "ulimit -c 0 -v 65536; exec %t counted" 2>&1 | FileCheck %s && \
// RUN:   not --crash bash -c "ulimit -c 0 -v 65536; exec %t" 2>&1 | FileCheck %s
//
// CHECK: ADPass: out of memory for the tape
double __autodiff(void *, ...);

static double counted(double x, int n) {
  for (int i = 0; i < n; ++i)
    x -= 1e-9 * x * x;
  return x;
}

static double converging(double x) {
  while (x > 0.9)
    x -= 1e-9 * x * x;
  return x;
}

int main(int argc, char **argv) {
  if (argc > 1)
    return __autodiff((void *)counted, 1.0, 100000000) == 0;
  return __autodiff((void *)converging, 1.0) == 0;
}
