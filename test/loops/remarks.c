// -Rpass=adpass tells what each loop on the host stores and recomputes. A budget that a loop may
// break gives a warning.
//
// RUN: %clang -O2 -c %s -o %t -Rpass=adpass -fno-caret-diagnostics 2>&1 | FileCheck %s
// RUN: %clang -O2 -g -c %s -o %t -mllvm -adpass-memory-budget=1M 2>&1 | \
// RUN:   FileCheck %s --check-prefix=BUDGET
#include <math.h>
#include <stdlib.h>

extern int ad_const, ad_dup;
void __autodiff(void *, ...);

static double simulate(double *restrict u, double *restrict v, int n, int steps) {
  // CHECK-DAG: .c:[[#@LINE+1]]:3: remark: {{.*}} from checkpoints once it has stored 25165824
  for (int step = 0; step < steps; ++step) {
    // CHECK-DAG: .c:[[#@LINE+1]]:5: remark: this loop stores nothing
    for (int i = 1; i < n; ++i)
      // CHECK-DAG: .c:[[#@LINE+1]]:{{.*}} remark: this value is read from a copy on the tape
      v[i] = u[i] * u[i - 1];
    // CHECK-DAG: .c:[[#@LINE+1]]:5: remark: this loop stores 8 bytes a trip
    for (int i = 1; i < n; ++i)
      u[i] = exp(v[i]);
  }
  return u[1];
}

static double misfit(const double *c, int n) {
  double total = 0;
  // CHECK-DAG: .c:[[#@LINE+1]]:3: remark: this loop stores nothing; each trip is recomputed
  for (int i = 0; i < n; ++i) {
    double y = 0;
    for (int j = 0; j < n; ++j)
      y = y * c[i] + c[j];
    total += y * y;
  }
  return total;
}

static double aligned(const double *x, int steps) {
  double y = x[0];
  // CHECK-DAG: .c:[[#@LINE+1]]:3: remark: {{.*}} can't be checkpointed, {{.*}} 'posix_memalign'
  for (int step = 0; step < steps; ++step) {
    double *cell;
    // BUDGET: .c:[[#@LINE+1]]:{{.*}} warning: {{.*}} may exceed the memory budget
    if (posix_memalign((void **)&cell, 64, sizeof *cell))
      abort();
    *cell = sin(y);
    y += *cell;
    free(cell);
  }
  return y;
}

void gradients(double *u, double *du, double *v, double *dv, int n) {
  __autodiff((void *)simulate, ad_dup, u, du, ad_dup, v, dv, ad_const, n, ad_const, n);
  __autodiff((void *)misfit, ad_dup, u, du, ad_const, n);
  __autodiff((void *)aligned, ad_dup, u, du, ad_const, n);
}
