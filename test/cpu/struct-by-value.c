// Structs passed and returned by value: in registers, in mixed registers and through memory.
//
// RUN: %check %s
#include "check.h"

typedef struct {
  double re, im;
} Pair;
typedef struct {
  double value;
  int index;
} Pick;
typedef struct {
  double w, i, j, k;
} Quaternion;

__attribute__((noinline)) static Pair polar(double angle) { return (Pair){cos(angle), sin(angle)}; }

__attribute__((noinline)) static Pick larger(Pick a, Pick b) { return a.value > b.value ? a : b; }

__attribute__((noinline)) static Quaternion turn(Quaternion q, Pair by) {
  const double w = q.w, j = q.j;
  q.w = w * by.re - q.i * by.im;
  q.i = w * by.im + q.i * by.re;
  q.j = j * by.re + q.k * by.im;
  q.k = q.k * by.re - j * by.im;
  return q;
}

double f(const double *x, int n) {
  const Quaternion start = {x[0], x[1], x[2], x[3]};
  Quaternion q = start;
  Pick best = {-10, 0};
  for (int i = 0; i < n; ++i) {
    q = turn(q, polar(x[i]));
    best = larger(best, (Pick){q.i * q.j, i});
  }
  return best.value * x[best.index] + q.w * start.k;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(f, x);
}
