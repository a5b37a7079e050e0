// The ABI packs small structs into registers, mixing their members. Arguments, shadows and results
// still follow the source.
//
// RUN: %check %s
#include "expect.h"

typedef struct {
  float value;
  int count;
} FloatInt;
typedef struct {
  float x, y, z;
} ThreeFloats;
typedef struct {
  double wide;
  float narrow;
} DoubleFloat;
typedef struct {
  float narrow;
  double wide;
} FloatDouble;
typedef struct {
  ThreeFloats box;
  float scale;
  DoubleFloat pair;
} Gradients;

double __fwddiff(void *, ...);
double __autodiff(void *, ...);
FloatInt __fwddiff_float_int(void *, ...);
FloatInt __autodiff_float_int(void *, ...);
FloatDouble __autodiff_float_double(void *, ...);
Gradients __autodiff_nested(void *, ...);
_Complex float __autodiff_complex(void *, ...);

static double weighted(FloatInt item) { return item.value * item.value * item.count; }
static double product(ThreeFloats box, float scale, DoubleFloat pair) {
  return box.x * box.y * box.z * scale * pair.wide * pair.narrow;
}
static double energy(float mass, double speed) { return mass * speed * speed; }
static float area(_Complex float z) { return __real__ z * __imag__ z; }
static FloatInt tagged(float x, _Bool tag, short factor) { return (FloatInt){x * x * factor, tag}; }
static int square_with_status(double *x) {
  *x *= *x;
  return 7;
}

int main(void) {
  const FloatInt item = {3, 2}, tangent = {1, 77};
  EXPECT(__fwddiff((void *)weighted, item, tangent), 12);
  EXPECT(__autodiff_float_int((void *)weighted, item).value, 12);
  EXPECT(__fwddiff_float_int((void *)tagged, 3.f, 1.f, 1, -2).value, -12);

  const Gradients nested =
      __autodiff_nested((void *)product, (ThreeFloats){1, 2, 3}, 4.f, (DoubleFloat){5, 6});
  EXPECT(nested.box.z, 240);
  EXPECT(nested.scale, 180);
  EXPECT(nested.pair.narrow, 120);

  const FloatDouble seeded = __autodiff_float_double((void *)energy, 2.f, 3.0, 2.f);
  EXPECT(seeded.narrow, 18);
  EXPECT(seeded.wide, 24);

  const _Complex float slope = __autodiff_complex((void *)area, __builtin_complex(2.f, 3.f));
  EXPECT(__real__ slope, 3);
  EXPECT(__imag__ slope, 2);

  // An integer result is converted to the type that the request is declared with.
  double x = 3, shadow = 1;
  EXPECT(__autodiff((void *)square_with_status, ad_primal_return, &x, &shadow), 7);
  EXPECT(shadow, 6);
  return failures;
}
