// The values that stand in where there is no derivative, and the points where a textbook formula
// meets zero times infinity. docs/maths.md lists them.
// RUN: %check %s

#include "expect.h"

typedef struct {
  double a, b;
} Pair;
Pair __autodiff(void *, ...);
double __fwddiff(void *, ...);

#define CONCAT(a, b) a##b
#define AT(expression, x, y, da, db) AT_LINE(__LINE__, expression, x, y, da, db)
#define AT_LINE(line, expression, x, y, da, db)                                                    \
  static double CONCAT(f, line)(double a, double b) { return expression; }                         \
  __attribute__((constructor)) static void CONCAT(check, line)(void) {                             \
    volatile double a = x, b = y, one = 1, zero = 0;                                               \
    const Pair gradient = __autodiff(CONCAT(f, line), a, b);                                       \
    EXPECT(gradient.a, da);                                                                        \
    EXPECT(gradient.b, db);                                                                        \
    EXPECT(__fwddiff(CONCAT(f, line), a, one, b, zero), da);                                       \
    EXPECT(__fwddiff(CONCAT(f, line), a, zero, b, one), db);                                       \
  }

AT(fmax(a, b), 2, 2, 1, 0)
AT(fmin(a, b), 2, 2, 1, 0)
AT(fmax(a, b), NAN, 2, 0, 1)
AT(fmin(a, b), 2, NAN, 1, 0)
AT(fmax(0, a), 0, 0, 0, 0)
AT(fdim(a, b), 2, 2, 0, 0)
AT(fabs(a) + fabs(b), 0.0, -0.0, 1, -1)
AT(copysign(a, b), 2, -0.0, -1, 0)
AT(hypot(a, b), 0, 0, 0, 0)
AT(atan2(a, b), 0, 0, 0, 0)
AT(pow(a, b), 0, 0, 0, 0)
AT(pow(a, b), 0, 1, 1, 0)
AT(pow(a, b), 0, 2, 0, 0)
AT(pow(a, b), -2, 3, 12, 0)
AT(fmod(a, b), 6, 2, 1, -3)
AT(remainder(a, b), 5, 2, 1, -2)
AT(a - floor(a) + round(b), 2, 2.5, 1, 0)
AT(frexp(a, &(int){0}), 0, 0, 1, 0)
AT(a + sqrt(fmax(b, 0)), 1, -1, 1, 0)

// 2 to the power n is out of range, but its product with the tangent is not.
static double scaled(double x, int n) { return ldexp(x, n); }

int main(void) {
  volatile int n = 1500;
  EXPECT(__fwddiff(scaled, 0x1p-1000, 0x3p-1000, n) * 0x1p-500, 3);
  EXPECT(__fwddiff(scaled, 0x1p1000, 0x3p1000, -n) * 0x1p500, 3);
  return failures;
}
