// What is refused of real programs: calls that can reach nothing differentiable, globals that
// unknown code may read, numbers given to text functions, and tricks on a fraction's bits.
//
// RUN: %refuse %s
#include <stdint.h>
#include <stdio.h>
#include <string.h>

double __autodiff(void *, ...);
void elsewhere();
extern float (*hook)(float, int);
double level;

// CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}indirect or virtual call that can reach no{{.*}}-flto
static double hooked(double x) { return hook(x, 1); }

static double exposed(double x) {
  level = x;
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}global variable 'level'{{.*}}'elsewhere()'
  elsewhere();
  return level;
}

static double parsed(double x) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}address of an active number{{.*}}only text
  sscanf("2", "%lf", &x);
  return x;
}

static double inverse_root(double x) {
  union {
    double number;
    uint64_t bits;
  } view = {x};
  view.bits = 0x5fe6eb50c7b537a9 - (view.bits >> 1);
  // CHECK-DAG: error: {{.*}}made from the bits of an active one
  return view.number * x;
}

double slopes(double x) {
  return __autodiff((void *)hooked, x) + __autodiff((void *)exposed, x) +
         __autodiff((void *)parsed, x) + __autodiff((void *)inverse_root, x);
}
