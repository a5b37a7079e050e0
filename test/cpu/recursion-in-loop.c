// A determinant by cofactors: recursion inside a loop, with a local array in every frame.
//
// RUN: %check %s
#include "check.h"

static double determinant(const double *a, int size) {
  if (size == 1)
    return a[0];
  double minor[9], sum = 0;
  for (int column = 0; column < size; ++column) {
    int count = 0;
    for (int i = 1; i < size; ++i)
      for (int j = 0; j < size; ++j)
        if (j != column)
          minor[count++] = a[i * size + j];
    sum += (column % 2 ? -1 : 1) * a[column] * determinant(minor, size - 1);
  }
  return sum;
}

double f(const double *x, int n) {
  double a[16];
  for (int i = 0; i < 16; ++i)
    a[i] = sin(x[i % n] + i * i);
  return determinant(a, 4);
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9, 0.6};
  return CHECK(f, x);
}
