// Rules in Enzyme's layouts, whatever the ABI does with their arguments. Each differs from the
// body's derivative.
//
// RUN: %check %s -Werror
// RUN: %check %s -O2 -ffast-math
// RUN: %check %s -O2 -mllvm -adpass-inline=false
// RUN: %clang -O2 -flto -fuse-ld=lld -Wl,--load-pass-plugin=%plugin %s -lm -o %t && %t
#include "expect.h"
#include <stdlib.h>

typedef struct {
  double first, second;
} Two;
typedef struct {
  void *tape;
  double value;
} Taped;
typedef struct {
  float x, y, z;
} Point;

double __autodiff(void *, ...), __fwddiff(void *, ...);
Two __autodiff_two(void *, ...), __fwddiff_two(void *, ...);

static int tapes;

// Numbers by value, and a tape on the heap.
double area(double a, int n, double b) { return floor(a) * n * floor(b); }
Two area_forward(double a, double da, int n, double b, double db) {
  return (Two){area(a, n, b), n * (da * b + a * db)};
}
Taped area_augmented(double a, int n, double b) {
  double *kept = malloc(sizeof *kept);
  *kept = n * b;
  ++tapes;
  return (Taped){kept, area(a, n, b)};
}
Two area_reverse(double a, int n, double b, double seed, void *tape) {
  const Two gradient = {seed * *(double *)tape, seed * n * a};
  free(tape);
  --tapes;
  return gradient;
}
void *__ad_register_derivative_area[] = {area, area_forward};
void *__ad_register_gradient_area[] = {area, area_augmented, area_reverse};

double compound(double x) {
  for (int i = 0; i < 3; ++i)
    x = area(x, 1, 2);
  return x;
}

// Arrays, of which one may be constant.
double dot(const double *u, const double *v, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += floor(u[i]) * floor(v[i]);
  return sum;
}
double dot_forward(const double *u, const double *du, const double *v, const double *dv, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += du[i] * v[i] + u[i] * dv[i];
  return sum;
}
Taped dot_augmented(const double *u, double *du, const double *v, double *dv, int n) {
  return (Taped){0, dot(u, v, n)};
}
void dot_reverse(const double *u, double *du, const double *v, double *dv, int n, double seed,
                 void *tape) {
  for (int i = 0; i < n; ++i)
    du[i] += seed * v[i], dv[i] += seed * u[i];
}
void *__enzyme_register_derivative_dot[] = {dot, dot_forward};
void *__enzyme_register_gradient_dot[] = {dot, dot_augmented, dot_reverse};

static const double weights[2] = {3, 5};
double weighted(double x) {
  const double u[2] = {x, x * x};
  return dot(u, weights, 2);
}

// A struct in registers.
float depth(Point p) { return floorf(p.z); }
float depth_forward(Point p, Point dp) { return p.x * dp.z; }
Point depth_reverse(Point p, float seed) { return (Point){0, 0, p.x * seed}; }
void *__ad_register_derivative_depth[] = {depth, depth_forward};
void *__ad_register_gradient_depth[] = {depth, depth, depth_reverse};
double deep(double x) { return depth((Point){7, 1, (float)x}); }

// A rule may take a size from the shadow.
typedef struct {
  double *at;
  int size;
} Row;
double total(const Row *r) { return floor(r->at[0]); }
double total_forward(const Row *r, const Row *dr) { return dr->at[dr->size - 1]; }
double total_augmented(const Row *r, Row *dr) { return total(r); }
void total_reverse(const Row *r, Row *dr, double seed) { dr->at[dr->size - 1] += seed; }
void *__ad_register_derivative_total[] = {total, total_forward};
void *__ad_register_gradient_total[] = {total, total_augmented, total_reverse};
double in_row(double x) { return total(&(Row){(double[]){x, 5 * x}, 2}); }

// The compiler makes an intrinsic and an instruction of these.
double both_forward(double x, double dx, double y, double dy) { return 10 * dx + dy; }
void *__ad_register_derivative_fmax[] = {fmax, both_forward};
void *__ad_register_derivative_fmod[] = {fmod, both_forward};
double library(double x) { return fmax(x, 7) + fmod(9, x); }

double slope(double x) { return __fwddiff(weighted, x, 1.0); }

int main(void) {
  const Two gradient = __autodiff_two(area, 2.5, 2, 3.5);
  EXPECT(gradient.first, 7);
  EXPECT(gradient.second, 5);
  EXPECT(__fwddiff(area, 2.5, 1.0, 2, ad_const, 3.5), 7);
  EXPECT(__autodiff(compound, 1.5), 8);
  EXPECT(__autodiff_two(compound, ad_width, 2, 1.5, 1.0, 3.0).second, 24);
  EXPECT(__fwddiff_two(compound, ad_width, 2, 1.5, 1.0, 3.0).second, 24);
  EXPECT(tapes, 0);

  EXPECT(__autodiff(weighted, 2.0), 23);
  EXPECT(__fwddiff(weighted, 2.0, 1.0), 23);
  EXPECT(weights[1], 5);
  EXPECT(__autodiff(slope, 2.0), 10);

  EXPECT(__autodiff(in_row, 2.5), 5);
  EXPECT(__fwddiff(in_row, 2.5, 1.0), 5);
  EXPECT(__fwddiff(library, 2.0, 1.0), 11);

  EXPECT(__autodiff(deep, 2.5), 7);
  EXPECT(__fwddiff(deep, 2.5, 2.0), 14);
  return failures;
}
