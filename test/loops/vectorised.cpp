// Both sweeps of a stencil and of a product by columns are vectorised, even through pointers that
// the caller keeps in memory. Where a struct's shadow shares an array with it, that isn't written.
//
// RUN: %if !llvm19 %{ %clangxx -O2 -S -emit-llvm -fno-discard-value-names %s -o - | \
// RUN:   FileCheck %s %}
// RUN: %check %s -O2
//
// CHECK-DAG: %vector.recur{{.*}} = phi <2 x double>
// CHECK-DAG: call {{.*}} @llvm.vector.reduce.fadd
// CHECK-DAG: call <2 x double> @llvm.fmuladd
#include "expect.h"

template <class Result, class... Args> Result __autodiff(void *, Args...);

struct Arrays {
  double *u, *w;
  int n;
};

static double roughness(const Arrays *a) {
  double sum = 0;
  for (int i = 0; i < a->n - 1; ++i)
    sum += a->w[i] * a->u[i] * a->u[i + 1];
  return sum;
}

static double columns(const Arrays *a) {
  double total = 0;
  for (int j = 0; j < a->n; ++j) {
    double sum = 0;
    for (int k = 0; k < a->n; ++k)
      sum += a->u[k] * a->w[k * a->n + j];
    total += sum * sum;
  }
  return total;
}

int main() {
  double u[20], w[400], du[20] = {}, dw[400] = {};
  for (int i = 0; i < 400; ++i)
    u[i / 20] = 2, w[i] = 3;
  const Arrays a{u, w, 20}, both{du, dw, 0}, one{du, w, 0};
  __autodiff<void>((void *)roughness, ad_dup, &a, &both);
  __autodiff<void>((void *)roughness, ad_dup, &a, &one);
  EXPECT(du[0] + du[7] + du[19], 2 * (6 + 12 + 6));
  __autodiff<void>((void *)columns, ad_dup, &a, &both);
  __autodiff<void>((void *)columns, ad_dup, &a, &one);
  EXPECT(du[0], 12 + 2 * 20 * 240 * 3);
  EXPECT(dw[5], 4 + 240 * 2);
  EXPECT(w[5], 3);
  return failures;
}
