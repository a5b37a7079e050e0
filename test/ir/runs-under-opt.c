// opt serves the requests in IR that clang has already optimised.
//
// RUN: %each_level %clang_plain %level -S -emit-llvm %s -o - | %opt -passes=adpass -S -o %t.ll && \
// RUN:   FileCheck %s --implicit-check-not='call {{.*}}@__autodiff' \
// RUN:     --implicit-check-not='call {{.*}}@__fwddiff' < %t.ll && %lli %t.ll
//
// CHECK: define {{.*}} @main(
#include "expect.h"

double __autodiff(void *, ...);
double __fwddiff(void *, ...);

static double power(double x, int n) {
  double product = 1;
  for (int i = 0; i < n; ++i)
    product *= x;
  return product;
}

int main(void) {
  EXPECT(__autodiff((void *)power, ad_out, 2.0, ad_const, 5), 80);
  EXPECT(__fwddiff((void *)power, ad_dup, 2.0, 0.5, ad_const, 5), 40);
  return failures;
}
