// Four directions share one sine and one cosine, and are multiplied as one vector.
// RUN: %clang -O0 -fno-math-errno -S -emit-llvm %s -o - | FileCheck %s
#include <math.h>
void __fwddiff(void *, ...);
extern int ad_width, ad_dupv;

static void f(double *x) { *x = sin(*x); }
void four(double *x, double *dx) { __fwddiff((void *)f, ad_width, 4, ad_dupv, 8, x, dx); }

// CHECK: define {{.*}}.wide
// CHECK: call double @llvm.sin
// CHECK-NEXT: call double @llvm.cos
// CHECK-NOT: call
// CHECK: fmul {{.*}}<4 x double>
// CHECK-NOT: call
// CHECK: ret void
