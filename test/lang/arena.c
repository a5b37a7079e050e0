// A bump allocator that aligns through uintptr_t and hands out the same bytes first as doubles and
// later as integers.
//
// RUN: %check %s -O0
// RUN: %check %s -O2
#include "check.h"
#include <stdint.h>
#include <stdlib.h>

typedef struct {
  char *base, *top;
} Arena;

static void *take(Arena *arena, size_t bytes) {
  char *start = (char *)(((uintptr_t)arena->top + 15) & ~(uintptr_t)15);
  arena->top = start + bytes;
  return start;
}

double f(const double *x, int n) {
  Arena arena;
  arena.base = malloc(1024);
  double total = 0;
  for (int count = 1; count <= n; ++count) {
    arena.top = arena.base;
    int *order = take(&arena, 3 * count * sizeof *order);
    double *value = take(&arena, n * sizeof *value);
    for (int i = 0; i < 3 * count; ++i)
      order[i] = (2 * i + count) % n;
    for (int i = 0; i < n; ++i)
      value[i] = sin(x[i] + 0.1 * total);
    for (int i = 0; i < 3 * count; ++i)
      total += value[order[i]] * value[i % n] / count;
  }
  free(arena.base);
  return total;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9, 0.6};
  return CHECK(f, x);
}
