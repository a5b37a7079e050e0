// An output's shadow is consumed and left zero, and the primal's effects happen exactly once.
//
// RUN: %check %s
#include "expect.h"
void __autodiff(void *, ...);

int calls;
void square_in_place(double *x, double *sum) {
  ++calls;
  *sum = x[0] + x[1];
  x[0] *= x[0];
}

int main(void) {
  double x[2] = {3, 4}, dx[2] = {10, 0}, sum = -1, dsum = 1;
  __autodiff((void *)square_in_place, ad_dup, x, dx, ad_dup, &sum, &dsum);
  EXPECT(calls, 1);
  EXPECT(x[0], 9);
  EXPECT(sum, 7);
  EXPECT(dx[0], 61);
  EXPECT(dx[1], 1);
  EXPECT(dsum, 0);
  return failures;
}
