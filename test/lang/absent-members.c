// A member of a union is read only where the program reads it. Anywhere else its transpose would
// add zero to a shadow pointer, which -ffast-math takes for a subnormal number and flushes.
//
// RUN: %check %s -O0 -ffast-math -DNESTED
// RUN: %check %s -O2 -ffast-math
#include "check.h"

struct Field {
  int is_uniform;
  union {
    const double *values;
    double value;
  } as;
};

static double f(const double *x, int n) {
  struct Field fields[2];
  for (int k = 0; k < n - 1; ++k) {
    fields[k].is_uniform = k;
    if (k)
      fields[k].as.value = x[0];
    else
      fields[k].as.values = x;
  }
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    const struct Field *field = &fields[i & 1];
    sum += x[i] * (field->is_uniform ? field->as.value : field->as.values[i]);
  }
  for (int i = 0; i < n; ++i)
    sum += sin(fields[0].is_uniform ? fields[0].as.value : fields[0].as.values[i]);
  return sum;
}

int main(void) {
  const double x[] = {0.7, 1.3, -0.4};
  return CHECK(f, x);
}
