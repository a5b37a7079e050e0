// Work that a derivative might be tempted to drop or to do early. Writes to ad_dupnoneed memory
// stay if f reads them back, and a loop that ends the program gets no tape for its whole bound.
//
// RUN: %check %s
#include "expect.h"
#include <stdlib.h>
#include <string.h>

double __autodiff(void *, ...);

typedef struct {
  double *written, *read;
} Views;

static void through_alias(Views *views, double *x, double *y) {
  *views->written = *x * *x;
  *y = *views->read * *x;
}

static void square_along(double *chain, int n) {
  if (n == 0)
    return;
  chain[n] = chain[n - 1] * chain[n - 1];
  square_along(chain, n - 1);
}

static void through_copy_and_call(double *work, double *x, double *y) {
  double copy;
  work[0] = *x * *x;
  memcpy(&copy, work, sizeof copy);
  square_along(work, 1);
  *y = copy * work[1];
}

static double exits_early(double x, int last) {
  for (long i = 0; i < (1L << 40) + last; ++i) {
    x = 0.5 * x * x + 0.1;
    if (i == last)
      exit(failures);
  }
  return x;
}

int main(int argc, char **argv) {
  double work[2], work_shadow[2] = {0}, x = 2, dx = 0, y, dy = 1;
  Views views = {work, work}, shadow = {work_shadow, work_shadow};
  __autodiff((void *)through_alias, ad_dupnoneed, &views, &shadow, &x, &dx, &y, &dy);
  EXPECT(dx, 12);
  EXPECT(y, 8);

  dx = 0;
  dy = 1;
  __autodiff((void *)through_copy_and_call, ad_dupnoneed, work, work_shadow, &x, &dx, &y, &dy);
  EXPECT(dx, 192);

  printf("FAIL: returned %g\n", __autodiff((void *)exits_early, 0.5, argc));
  return 1;
}
