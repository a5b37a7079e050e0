// A shadow struct may point at the primal's own memory where no derivative is wanted. That memory
// is then written once, and no gradient is added to it.
//
// RUN: %check %s
#include "expect.h"
#include <string.h>

void __autodiff(void *, ...);
double __fwddiff(void *, ...);

typedef struct {
  int count, *weights;
  double *values;
} Table;

static double shifted(Table *table) {
  memmove(table->weights, table->weights + 1, (table->count - 1) * sizeof(int));
  double sum = 0;
  for (int i = 0; i < table->count; ++i)
    sum += table->values[i] * table->weights[i];
  return sum;
}

static void integers_move_once(void) {
  int weights[] = {1, 2, 3};
  double values[] = {2, 3, 4}, tangent[] = {1, 0, 0};
  Table table = {3, weights, values}, shadow = {3, weights, tangent};
  EXPECT(__fwddiff((void *)shifted, &table, &shadow), 2);
  EXPECT(weights[0], 2);
}

static double filled(Table *table) {
  memset(table->weights, 0xff, table->count * sizeof(int));
  return table->weights[1] * table->values[0];
}

static void fill_is_not_cleared(void) {
  int weights[4] = {0};
  double value = 3, derivative = 1;
  Table table = {4, weights, &value}, shadow = {4, weights, &derivative};
  EXPECT(__fwddiff((void *)filled, &table, &shadow), -1);
  derivative = 0;
  __autodiff((void *)filled, &table, &shadow);
  EXPECT(derivative, -1);
  EXPECT(weights[1], -1);
}

static double counted(Table *table) {
  memset(table->weights, 0, table->count * sizeof(int));
  double sum = 0;
  for (int i = 0; i < table->count; ++i) {
    sum += table->values[i] * table->values[i];
    table->weights[i] += i + 1;
  }
  return sum;
}

static void counts_survive_reverse(void) {
  int counts[2];
  double values[] = {2, 3}, gradient[2] = {0};
  Table table = {2, counts, values}, shadow = {0, counts, gradient};
  __autodiff((void *)counted, &table, &shadow);
  EXPECT(gradient[0], 4);
  EXPECT(counts[1], 2);
  shadow.weights = NULL; // Integers need no shadow at all.
  __autodiff((void *)counted, &table, &shadow);
  EXPECT(gradient[0], 8);
}

typedef struct {
  double *data, *weight;
} Model;

static double predict(Model *model) { return *model->data * *model->weight; }

static void data_gets_no_gradient(void) {
  double data = 5, weight = 2, gradient = 0;
  Model model = {&data, &weight}, shadow = {&data, &gradient};
  __autodiff((void *)predict, &model, &shadow);
  EXPECT(gradient, 5);
  EXPECT(data, 5);
}

typedef struct {
  double *factor, value;
} Scaled;

static void scale(Scaled *to, Scaled *from, double *x) {
  *to = *from;
  to->value *= *x;
}

static double evaluate(Scaled *scaled) { return *scaled->factor * scaled->value; }

void scale_tangent(Scaled *to, Scaled *shadow, Scaled *from, double *x, double *dx) {
  __fwddiff((void *)scale, to, shadow, ad_const, from, x, dx);
}

// A pointer that is copied from a constant leaves a shadow that the next request can use.
static void constant_pointer_is_copied(void) {
  double factor = 5, x = 2, dx = 1;
  Scaled constant = {&factor, 3}, scaled, shadow;
  scale_tangent(&scaled, &shadow, &constant, &x, &dx);
  EXPECT(shadow.value, 3);
  EXPECT(__fwddiff((void *)evaluate, &scaled, &shadow), 15);
}

int main(void) {
  integers_move_once();
  fill_is_not_cleared();
  counts_survive_reverse();
  data_gets_no_gradient();
  constant_pointer_is_copied();
  return failures;
}
