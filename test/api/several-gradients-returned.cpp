// Several active scalars come back as one struct, whatever the ABI does to that struct.
//
// RUN: %check %s
#include "expect.h"
template <class Result, class... Args> Result __autodiff(void *, Args...);
struct Two {
  double a, b;
};
struct Floats {
  float a, b, c;
};
struct Four {
  double a, b, c, d;
};

double two(double a, double skipped, double b) { return a * b * skipped; }
float three(float a, float b, float c) { return a * b + c * c; }
double four(double a, double b, double c, double d) { return a * b + c / d; }

int main() {
  const Two g = __autodiff<Two>((void *)two, ad_out, 2.0, ad_const, 10.0, ad_out, 3.0);
  EXPECT(g.a, 30);
  EXPECT(g.b, 20);
  const Floats h = __autodiff<Floats>((void *)three, 2.f, 3.f, 4.f);
  EXPECT(h.a, 3);
  EXPECT(h.b, 2);
  EXPECT(h.c, 8);
  const Four k = __autodiff<Four>((void *)four, 1.0, 2.0, 3.0, 4.0);
  EXPECT(k.a, 2);
  EXPECT(k.b, 1);
  EXPECT(k.c, 0.25);
  EXPECT(k.d, -3.0 / 16);
  return failures;
}
