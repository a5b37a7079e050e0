// RUN: %check %s
// Derivatives move with the elements that qsort moves, and ties keep their order.
#define _GNU_SOURCE
#include "check.h"
#include <stdlib.h>

typedef struct {
  int key, index;
  double value;
} Record;

static int byKey(const void *a, const void *b) {
  return ((const Record *)a)->key - ((const Record *)b)->key;
}

static int byDistance(const void *a, const void *b, void *centre) {
  const double from = *(double *)centre;
  const double left = fabs(*(const double *)a - from), right = fabs(*(const double *)b - from);
  return (left > right) - (left < right);
}

static double f(const double *x, int n) {
  Record records[16];
  double squares[16], centre = x[0], total = 0;
  for (int i = 0; i < n; ++i) {
    records[i] = (Record){5 * i % 7, i, sin(x[i])};
    squares[i] = x[i] * x[i];
  }
  qsort(records, n, sizeof *records, byKey);
  qsort_r(squares, n, sizeof *squares, byDistance, &centre);
  for (int i = 0; i < n; ++i) {
    const Record wanted = {.key = i};
    const Record *found = bsearch(&wanted, records, n, sizeof *records, byKey);
    total = 0.7 * total + records[i].value * squares[i] + (found ? found->value * x[i] : 0);
  }
  return total;
}

static void sort(Record *records, int n) { qsort(records, n, sizeof *records, byKey); }

static void checkStable(int n) {
  Record records[70], tangents[70];
  for (int i = 0; i < n; ++i)
    records[i] = tangents[i] = (Record){i * i * 7 % 11, i, i};
  FWDDIFF(sort, ad_dup, records, tangents, ad_const, n);
  for (int i = 0; i < n; ++i) {
    const Record *r = &records[i];
    expect("value", n, r->value, r->index);
    expect("tangent", n, tangents[i].value, r->index);
    if (i)
      expect("order", n, r[-1].key < r->key || (r[-1].key == r->key && r[-1].index < r->index), 1);
  }
}

int main(void) {
  for (int n = 0; n <= 70; ++n)
    checkStable(n);
  const double x[] = {0.3, 1.1, -0.4, 0.9, 0.6, -0.8, 0.2, 1.4, -1.3};
  return CHECK(f, x);
}
