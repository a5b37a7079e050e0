// Functions with no body here that are inactive, compute known maths, or allocate. Enzyme's flags
// are accepted.
//
// RUN: %clang_plain -c -DLIBRARY %s -o %t.o
// RUN: %check %s %t.o -Werror
// RUN: %check %s %t.o -O2 -mllvm -enzyme-inline -mllvm -enzyme-loose-types=1 \
// RUN:   -mllvm -enzyme-postopt=0 -mllvm -enzyme-max-cache -mllvm -enzyme-inline-count=5
// RUN: %clang -mllvm -enzyme-print -S -o /dev/null %s 2>&1 | FileCheck %s
// CHECK: define {{.*}}adpass.model
#include <stdlib.h>

#ifdef LIBRARY
int blocks;
double vendor_log(double x) { return __builtin_log1p(x); }
double peek(const double *x) { return *x; }
void *take(int pool, size_t bytes) { return blocks += pool, malloc(bytes); }
void give(int pool, void *block) { blocks -= pool, free(block); }
#else
#include "expect.h"

double __autodiff(void *, ...), __fwddiff(void *, ...);

extern int blocks, enzyme_const_return;
double vendor_log(double), peek(const double *);
void *take(int pool, size_t bytes), give(int pool, void *block);
double last;

void *__enzyme_function_like[2] = {vendor_log, "log1p"};
void *__enzyme_inactivefn[] = {peek, fabs};
void *__ad_inactive_global_last = &last;
void *__ad_allocation_like[4] = {take, (void *)1, "0,-1", give};

__attribute__((annotate("enzyme_inactive"))) void round_down(double *x) { *x = floor(*x) + *x / 2; }

double model(double x) {
  double *p = take(1, 2 * sizeof *p);
  p[0] = vendor_log(x), p[1] = last = x;
  round_down(&p[1]);
  const double y = p[0] * peek(&x) + p[1] * x + last * x + fabs(x);
  give(1, p);
  return y;
}

int main(void) {
  EXPECT(__autodiff(model, 3.0), 0.75 + 4.5 + 3);
  EXPECT(__fwddiff(model, 3.0, 1.0), 0.75 + 4.5 + 3);
  EXPECT(__autodiff(model, enzyme_const_return, 3.0), 0);
  EXPECT(blocks, 0);
  return failures;
}
#endif
