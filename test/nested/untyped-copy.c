// Only the inner request's target says what the copied bytes are.
// RUN: %check %s

#include "expect.h"
#include <string.h>
void __autodiff(void *, ...);

void shift(float *from, float *to, int n) { memmove(to, &from[1], n * sizeof(float)); }

void inner(void *from, void *dfrom, void *to, void *dto, int n) {
  __autodiff((void *)shift, from, dfrom, to, dto, n);
}

static void outer(void **at, int n) {
  __autodiff((void *)inner, at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7], n);
}

int main(void) {
  float from[2] = {1, 2}, bar_from[2] = {0}, dfrom[2] = {0}, bar_dfrom[2] = {0, 5};
  float to[1], bar_to[1] = {7}, dto[1] = {3}, bar_dto[1] = {0};
  void *at[] = {from, bar_from, dfrom, bar_dfrom, to, bar_to, dto, bar_dto};
  outer(at, 1);
  EXPECT(dfrom[1], 3);
  EXPECT(bar_from[1], 7);
  EXPECT(bar_dto[0], 5);
  return failures;
}
