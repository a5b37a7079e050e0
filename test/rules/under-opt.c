// An optimiser that runs first inlines a function and loses its mark, unless it is noinline.
//
// RUN: %clang_plain -O2 -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes=adpass %t.ll -o %t.bc 2>&1 | FileCheck %s --implicit-check-not=warning
// RUN: %lli %t.bc
double __autodiff(void *, ...);

// CHECK: warning: {{.*}}'lost' was optimised before the plugin saw it
__attribute__((annotate("ad_inactive"))) double lost(double x) { return x + 1; }
__attribute__((annotate("ad_inactive"), noinline)) double kept(double x) { return x + 1; }

double product(double x) { return x * kept(x); }
int main(void) { return __autodiff((void *)product, 3.0) != 4; }
