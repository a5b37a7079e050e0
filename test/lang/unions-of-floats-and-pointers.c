// A float takes half of a word, whose other half may be what is left of a pointer or a double. The
// ABI passes all of them with the type of the first member.
//
// RUN: %check %s -DNESTED
// RUN: %check %s -O2 -ffast-math
#define CHECK_STEP 1e-2
#define CHECK_TOLERANCE 1e-3
#include "check.h"

struct Slot {
  int tag;
  union {
    const double *address;
    float narrow;
    double wide;
  } as;
};

struct Number {
  int tag;
  union {
    double wide;
    float narrow;
  } as;
};

static struct Slot fixed = {1, {.narrow = 0.75f}}, kept;
static double storage[2] = {0.5, 1.5};
// Memory behind a global pointer has a vast mapping for its shadow, so most words are addresses.
double *behind = storage;

static double value(struct Slot s, int depth) {
  if (depth)
    return value(kept, depth - 1) * value(s, depth - 1);
  return s.tag == 0 ? *s.as.address : s.tag == 1 ? s.as.narrow : s.as.wide;
}

static double power(struct Number n, int depth) {
  const double rest = depth ? power(n, depth - 1) : 1;
  return rest * (n.tag ? n.as.narrow : (float)n.as.wide);
}

// The union comes first, so it is returned in an integer that has a float and four unknown bytes.
struct Leading {
  union {
    double wide;
    float narrow;
    const double *address;
  } as;
  int tag;
};

static struct Leading narrowed(double value) {
  struct Leading result;
  result.as.narrow = (float)value;
  result.tag = 1;
  return result;
}

static double f(const double *x, int n) {
  behind[0] = x[0] * x[1];
  kept.tag = 1;
  kept.as.narrow = (float)x[1];
  double sum = value(fixed, n - 2);

  struct Slot slots[4];
  for (int i = 0; i < n; ++i) {
    slots[i].tag = 0;
    slots[i].as.address = i & 1 ? behind : x + i;
    sum += value(slots[i], 1);
    slots[i].tag = 1;
    slots[i].as.narrow = (float)(x[i] * x[0]);
    sum += value(slots[i], 1);
    slots[i].tag = 2;
    slots[i].as.wide = x[i] * x[2];
    sum += value(slots[i], 1);
  }
  const struct Number narrow = {1, {.narrow = (float)x[2]}}, wide = {0, {.wide = x[0]}};
  const struct Leading last = narrowed(x[1]);
  sum += last.tag ? last.as.narrow : last.as.wide;
  return sum + power(narrow, n - 1) + power(wide, n - 1);
}

int main(void) {
  const double x[] = {0.7, 1.3, -0.4};
  return CHECK(f, x);
}
