// Arrays that keep their size in a header and grow by realloc, memory from a table of hooks, and
// a copy of unions whose members are structs with numbers where the other has integers.
//
// RUN: %check %s
#define CHECK_STEP 1e-2
#define CHECK_TOLERANCE 1e-4
#include "check.h"
#include <stdlib.h>

typedef struct {
  size_t size, room;
} Header;

static double *append(double *numbers, double number) {
  Header *header = numbers ? (Header *)numbers - 1 : calloc(1, sizeof *header);
  if (header->size == header->room)
    header = realloc(header, sizeof *header + (2 * header->room + 1) * sizeof number);
  if (header->size == header->room)
    header->room = 2 * header->room + 1;
  numbers = (double *)(header + 1);
  numbers[header->size++] = number;
  return numbers;
}

static double stretchy(const double *x, int n) {
  double *numbers = NULL, total = 0;
  for (int i = 0; i < 3 * n; ++i)
    numbers = append(numbers, sin(x[i % n] * i / 4));
  Header *header = (Header *)numbers - 1;
  for (size_t i = 1; i < header->size; ++i)
    total += numbers[i] * numbers[i - 1] / header->size;
  free(header);
  return total;
}

struct {
  void *(*allocate)(size_t);
  void (*release)(void *);
} hooks = {malloc, free};

typedef union {
  struct {
    float size;
    int count;
  } narrow;
  struct {
    int count;
    double size;
  } wide;
} Shape;

static double shapes(const double *x, int n) {
  Shape *all = hooks.allocate(2 * n * sizeof *all);
  for (int i = 0; i < n; ++i)
    if (i % 2) {
      all[i].wide.count = i;
      all[i].wide.size = x[i];
    } else {
      all[i].narrow.size = x[i];
      all[i].narrow.count = 2;
    }
  for (int i = 0; i < n; ++i)
    all[n + i] = all[i];
  const double product = all[n].narrow.size * all[n + 1].wide.size * all[n].narrow.count;
  hooks.release(all);
  return product;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4};
  return CHECK(stretchy, x) | CHECK(shapes, x);
}
