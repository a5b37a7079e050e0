// Text that the library points into and the program then overwrites, and a file that is read over
// active numbers.
//
// RUN: %check %s -D_FORTIFY_SOURCE=3
#include "check.h"
#include <stdlib.h>

static double parsed(const double *x, int n) {
  char *text = realloc(malloc(4), 20), *end;
  snprintf(text, 20, "%d,11;5", n);
  char *comma = strchr(text, ',');
  double total = strtol(comma + 1, &end, 10) * x[0];
  for (int i = 0; text[i]; ++i)
    total += text[i] * x[i % n] * x[0];
  *comma = *end = 0;
  free(text);
  return total;
}

static FILE *file;

static double restored(const double *x, int n) {
  struct {
    long step;
    double level;
  } state = {n, x[0] * x[1]};
  const double before = state.level;
  rewind(file);
  return fread(&state, sizeof state, 1, file) * state.level * before;
}

int main(void) {
  const double saved[] = {0, 2.5}, x[] = {0.3, 1.1, -0.4};
  fwrite(saved, sizeof saved, 1, file = tmpfile());
  return CHECK(parsed, x) | CHECK(restored, x);
}
