// Copies whose length is known only at run time, of records that begin with something other than
// floats.
//
// RUN: %check %s
#include "check.h"
#include <stddef.h>
#include <stdlib.h>

typedef struct {
  int shape[4], count;
  double values[8];
} SmallVector;

// The copy covers the header and only the used part of the array.
static double used_prefix(const double *x, int n) {
  SmallVector from = {{1}, n}, to;
  for (int i = 0; i < n; ++i)
    from.values[i] = x[i];
  memcpy(&to, &from, offsetof(SmallVector, values) + from.count * sizeof(double));
  double product = x[0];
  for (int i = 0; i < to.count; ++i)
    product *= to.values[i];
  return product;
}

typedef struct {
  char name[16];
  double value;
} Named;

// The length is a sum, so it is not visibly a multiple of the record's size.
static double name_first(const double *x, int n) {
  Named from[6], to[6];
  for (int i = 0; i < n; ++i) {
    from[i].name[0] = 0;
    from[i].value = x[i];
  }
  size_t bytes = 0;
  for (int i = 0; i < n; ++i)
    bytes += sizeof(Named);
  memcpy(to, from, bytes);
  return to[1].value * to[2].value * x[0];
}

typedef struct {
  char *data;
  size_t item_size, count;
} Array;

typedef struct {
  int keys[2];
  double value;
} Item;

size_t item_size = sizeof(Item);

static void push(Array *array, const void *item) {
  char *grown = malloc((array->count + 1) * array->item_size);
  if (array->count)
    memcpy(grown, array->data, array->count * array->item_size);
  free(array->data);
  array->data = grown;
  memcpy(grown + array->count++ * array->item_size, item, array->item_size);
}

static double generic_container(const double *x, int n) {
  Array array = {NULL, item_size, 0};
  for (int i = 0; i < n; ++i)
    push(&array, &(Item){{i, 1}, x[i]});
  double sum = x[0];
  for (int i = 0; i < n; ++i) {
    Item item;
    memcpy(&item, array.data + i * array.item_size, array.item_size);
    sum += item.value * item.value * item.keys[0];
  }
  free(array.data);
  return sum;
}

int main(void) {
  const double x[] = {0.7, 1.3, -0.4, 2.1, 0.9, 1.7};
  (void)CHECK(used_prefix, x);
  (void)CHECK(name_first, x);
  (void)CHECK(generic_container, x);
  return failures != 0;
}
