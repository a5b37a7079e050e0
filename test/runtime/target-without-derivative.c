// An indirect call stops the program only if it goes to a function that has no derivative.
//
// RUN: %clang -g -O2 %s -lm -o %t
// RUN: not --crash %t 2>&1 | FileCheck %s
// CHECK: slope 6
// CHECK: ADPass: an indirect or virtual call at {{.*}}:[[#@LINE+15]]:{{.*}}no derivative
// CHECK: note: if it calls 'root': {{.*}}inline assembly
#include <stdio.h>

double __autodiff(void *, ...);

static double square(double x) { return x * x; }

static double root(double x) {
  __asm__("sqrtsd %0, %0" : "+x"(x));
  return x;
}

double (*shapes[])(double) = {square, root};

static double apply(double x, int which) { return shapes[which](x); }

int main(void) {
  for (int which = 0; which < 2; ++which)
    printf("slope %g\n", __autodiff((void *)apply, 3.0, which));
}
