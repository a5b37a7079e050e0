// A branch that only feeds a dead store is removed late, and leaves an unreachable block behind.
// This is a shrunk random program. It needs its dead code, loop and arrays to get that far at -O0.
//
// RUN: %check %s
#include "expect.h"

void __autodiff(void *, ...);
void __fwddiff(void *, ...);

struct Record {
  double real;
  int integer;
};

static void f(double *y, const int *k) {
  int flags[4];
  struct Record records[2];
  for (int i = 0; i < 4; ++i)
    flags[i] = k[1];
  int first = 0;
  records[first].real = 0.75;
  if (k[0]) {
    if (flags[3])
      records[1].integer = 1 + k[2];
  } else {
    *y *= 0.75;
  }
}

int main(void) {
  for (int skip = 0; skip < 2; ++skip) {
    const int k[] = {skip, 1, 2};
    double y = 2, tangent = 1, adjoint = 1;
    __fwddiff((void *)f, ad_dup, &y, &tangent, ad_const, k);
    __autodiff((void *)f, ad_dup, &y, &adjoint, ad_const, k);
    EXPECT(tangent, skip ? 1 : 0.75);
    EXPECT(adjoint, skip ? 1 : 0.75);
  }
  return failures != 0;
}
