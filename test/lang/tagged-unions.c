// Unions that hold doubles, floats, integers and pointers in turn: copied, passed and returned by
// value through recursion, moved as arrays, and supplied by the caller. Bit-fields hold the tags.
//
// RUN: %check %s -DNESTED
#define CHECK_STEP 1e-2
#define CHECK_TOLERANCE 1e-4
#include "check.h"

enum { ADDRESS, WIDE, NARROW, WHOLE };

typedef struct {
  unsigned kind : 2, negated : 1;
  union {
    const double *address;
    double wide;
    float narrow;
    long whole;
  };
} Value;

static const double half = 0.5;

static double number(Value v) {
  const double size = v.kind == ADDRESS  ? *v.address
                      : v.kind == WIDE   ? v.wide
                      : v.kind == NARROW ? v.narrow
                                         : (double)(v.whole >> 1);
  return v.negated ? -size : size;
}

static Value evaluate(const double *x, int depth) {
  if (depth < 2)
    return (Value){ADDRESS, 0, {.address = depth ? x : &half}};
  const Value left = evaluate(x + 1, depth - 1), right = evaluate(x, depth - 2);
  const double product = number(left) * sin(number(right)) + x[0];
  if (depth == 4)
    return (Value){WHOLE, 1, {.whole = 3}};
  return depth % 2 ? (Value){WIDE, 1, {.wide = product}} : (Value){NARROW, 0, {.narrow = product}};
}

static double machine(const double *x, int n) {
  Value stack[6] = {0};
  double total = 0;
  for (int i = 0; i < n; ++i) {
    memmove(stack + 1, stack, i * sizeof *stack);
    stack[0] = evaluate(x, i);
    for (int j = 0; j <= i; ++j)
      total += number(stack[j]) * x[j];
  }
  return total;
}

typedef struct {
  int boxed;
  union {
    double *box;
    double plain;
  };
} Cell;

static double swapped(Cell *cells) {
  const Cell first = cells[0];
  cells[0] = cells[1];
  cells[1] = first;
  return *cells[0].box * cells[1].plain;
}

int main(void) {
  double y = 3, dy = 0;
  Cell cells[] = {{0, {.plain = 2}}, {1, {.box = &y}}};
  Cell shadows[] = {{0, {.plain = 0}}, {1, {.box = &dy}}};
  AUTODIFF(swapped, cells, shadows);
  expect("through the box", 0, dy, 2);
  expect("by the number that moved", 0, shadows[0].plain, 3);
  const double x[] = {0.3, 1.1, -0.4, 0.9, 0.6, 0.2};
  return CHECK(machine, x);
}
