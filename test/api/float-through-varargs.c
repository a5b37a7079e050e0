// C promotes a float passed through `...` to double; the request still means the float.
//
// RUN: %check %s
#include "expect.h"
float __autodiff(void *, ...);
float __fwddiff(void *, ...);

float cube(float x) { return x * x * x; }

int main(void) {
  volatile float x = 2;
  EXPECT(__autodiff((void *)cube, x), 12);
  EXPECT(__fwddiff((void *)cube, x, 0.5f), 6);
  return failures;
}
