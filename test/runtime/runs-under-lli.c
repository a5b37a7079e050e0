// The output needs libc alone, even when the tape moves to the heap and is kept for a next request.
//
// RUN: %each_level %clang %level -S -emit-llvm %s -o - | %lli
#include "expect.h"

double __autodiff(void *, ...);

static double power(double x, int n) {
  double product = 1;
  for (int i = 0; i < n; ++i)
    product *= x;
  return product;
}

int main(void) {
  for (int n = 10; n <= 100000; n *= 100)
    EXPECT(__autodiff((void *)power, 1.0001, n), n * pow(1.0001, n - 1));
  return failures;
}
