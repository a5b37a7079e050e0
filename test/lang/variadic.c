// Doubles, integers, pointers, long doubles and structs through `...`, a copied va_list that is
// handed on, and a variadic function that calls itself.
//
// RUN: %check %s -DNESTED
#include "check.h"
#include <stdarg.h>

typedef struct {
  _Alignas(16) double a;
  double b;
} Pair;

typedef struct {
  double v[3];
} Triple;

static double fold(const char *kinds, va_list list) {
  double total = 1;
  for (; *kinds; ++kinds)
    if (*kinds == 'd') {
      total = sin(total) + va_arg(list, double);
    } else if (*kinds == 'i') {
      total *= va_arg(list, int);
    } else if (*kinds == 'p') {
      total *= *va_arg(list, const double *);
    } else if (*kinds == '2') {
      const Pair pair = va_arg(list, Pair);
      total += pair.a * pair.b;
    } else {
      total *= va_arg(list, Triple).v[2];
    }
  return total;
}

static double twice(const char *kinds, ...) {
  va_list list, again;
  va_start(list, kinds);
  va_copy(again, list);
  const double total = fold(kinds, list) * fold("d", again);
  va_end(again);
  va_end(list);
  return kinds[1] ? total + twice("d", total) : total;
}

static double extended(int count, ...) {
  va_list list;
  va_start(list, count);
  long double product = 1;
  while (count--) {
    product *= va_arg(list, double);
    product += va_arg(list, long double);
  }
  va_end(list);
  return product;
}

static double f(const double *x, int n) {
  return extended(2, x[0], 1.0L * x[2], x[1], 2.0L * x[3]) +
         twice("dip23d", x[0], n, x + 1, (Pair){x[0], x[3]}, (Triple){{1, 2, x[1]}}, x[3]) +
         twice("dddddddddd", x[0], 1.0, x[1], 2.0, x[2], 3.0, x[3], 4.0, x[0], x[1]);
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(f, x);
}
