// Memory whose type the IR doesn't show: reused scratch, a union, and nodes reached from a link
// in their middle.
//
// RUN: %check %s
#include "check.h"
#include <stddef.h>
#include <stdlib.h>

// One buffer holds doubles, then integers, then doubles again.
static double reused_scratch(const double *x, int n) {
  void *scratch = malloc(n * sizeof(double));
  double *values = scratch, sum = 0;
  for (int i = 0; i < n; ++i)
    values[i] = x[i] * x[i];
  for (int i = 0; i < n; ++i)
    sum += values[i] * values[0];
  long *order = scratch;
  for (int i = 0; i < n; ++i)
    order[i] = n - 1 - i;
  for (int i = 0; i < n; ++i)
    sum += x[order[i]] * i;
  memset(scratch, 0, n * sizeof(double));
  for (int i = 0; i < n; ++i)
    values[i] += sum * x[i];
  sum = values[2] * values[3];
  free(scratch);
  return sum;
}

typedef union {
  float number;
  double *address;
} Cell;

// The float overwrites half of a pointer, whose shadow must not be taken for a derivative.
static double pointer_then_float(double x) {
  Cell *cells = malloc(sizeof *cells);
  volatile int i = 0;
  double square = x * x;
  cells[i].address = &square;
  double sum = *cells[i].address;
  cells[i].number = x;
  sum += 2 * cells[i].number;
  free(cells);
  return sum;
}

typedef struct Link {
  struct Link *next;
} Link;

typedef struct {
  double before;
  int weight;
  Link link;
  double after;
} Node;

static double intrusive_list(const double *x, int n) {
  Link *head = NULL;
  for (int i = 0; i < n; ++i) {
    Node *node = malloc(sizeof *node);
    node->link.next = head;
    node->before = x[i];
    node->weight = i;
    node->after = x[i] * x[0];
    head = &node->link;
  }
  double sum = 0;
  while (head) {
    Node *node = (Node *)((char *)head - offsetof(Node, link));
    const Node copy = *node;
    sum += copy.before * copy.after * copy.weight;
    head = head->next;
    free(node);
  }
  return sum;
}

double __autodiff_scalar(void *, ...);

int main(void) {
  expect("union, forward", 0, FWDDIFF(pointer_then_float, 3.0, 1.0), 8);
  expect("union, reverse", 0, __autodiff_scalar((void *)pointer_then_float, 3.0), 8);
  const double x[] = {0.7, 1.3, -0.4, 2.1, 0.9, 1.7};
  (void)CHECK(reused_scratch, x);
  (void)CHECK(intrusive_list, x);
  return failures != 0;
}
