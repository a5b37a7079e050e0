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

static const double *lent;

static double lends(double x) {
  lent = &x;
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}global variable 'lent'
  elsewhere();
  return x;
}

static double rebased(double x) {
  double old[2] = {x, x}, moved[2] = {x, 2 * x}, *volatile second = old + 1;
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}distance between two allocations
  return *(double *)((char *)second + ((char *)moved - (char *)old));
}

static double saved(double x, FILE *file) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}warning: {{.*}}what is read back has no derivative
  fwrite(&x, sizeof x, 1, file);
  return fread(&x, sizeof x, 1, file) * x;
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

static double next_up(double x) {
  struct {
    int kind;
    union {
      double number;
      long whole;
    };
  } tagged;
  tagged.number = x;
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}written to memory as bits
  tagged.whole += 1;
  return tagged.number;
}

static double thrown(double x) {
  try {
    // CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}pointer to active data can't be thrown
    throw &x;
  } catch (const double *caught) {
    return *caught;
  }
}

extern int ad_const;

void slopes(double x, FILE *file) {
  __autodiff((void *)hooked, x);
  __autodiff((void *)exposed, x);
  __autodiff((void *)lends, x);
  __autodiff((void *)rebased, x);
  __autodiff((void *)saved, x, ad_const, file);
  __autodiff((void *)parsed, x);
  __autodiff((void *)inverse_root, x);
  __autodiff((void *)next_up, x);
  __autodiff((void *)thrown, x);
}
