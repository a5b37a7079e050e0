// Threads that use their own rows of a global, small or large, and a pointer to global memory that
// one request leaves in the caller's struct for the next. A cache gets a warning.
//
// RUN: %check %s -pthread
// RUN: %clang -c %s -o /dev/null -DCACHE 2>&1 | FileCheck %s
// CHECK-NOT: warning
// CHECK: warning: {{.*}}last' is used before it is set
// CHECK-NOT: warning:
#include "check.h"
#include <pthread.h>
#include <stdlib.h>

static double small[2][8], large[2][8192], *pool;

static double by_rows(const double *x, int row) {
  for (int i = 0; i < 8; ++i)
    small[row][i] = large[row][i] = *x * i;
  double total = 0;
  for (int i = 0; i < 8; ++i)
    total += small[row][7 - i] * large[row][i];
  return total;
}

static void *work(void *row) {
  double x = 1, *dx = calloc(1, sizeof x);
  for (int call = 0; call < 2000; ++call)
    AUTODIFF(by_rows, &x, dx, row != NULL);
  return dx;
}

typedef struct {
  double *scratch, scale;
} Context;

static double lazily(Context *context, double x) {
  if (!context->scratch)
    context->scratch = pool;
  context->scratch[0] = x * context->scale;
  return pool[0] * x;
}

#ifdef CACHE
static double cached(double x) {
  static double last;
  return x == last ? 1 : exp(last = x);
}
double slope(double x) { return FWDDIFF(cached, x, 1.0); }
#endif

int main(void) {
  pthread_t other;
  void *theirs;
  pthread_create(&other, NULL, work, &other);
  const double *mine = work(NULL);
  pthread_join(other, &theirs);
  expect("in two threads", 0, *mine + *(double *)theirs, 2 * 2000 * 112);
  pool = malloc(sizeof *pool);
  Context context = {NULL, 4}, shadow = {0};
  for (int call = 0; call < 2; ++call)
    expect("lazily", call, FWDDIFF(lazily, &context, &shadow, 3.0, 1.0), 24);
  return failures;
}
