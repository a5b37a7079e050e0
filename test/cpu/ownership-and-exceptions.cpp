// Smart pointers, placement new and exceptions neither leak nor touch freed memory.
//
// RUN: %check %s -fsanitize=address
#include "check.h"
#include <chrono>
#include <memory>

struct Tree {
  double value;
  std::unique_ptr<Tree> left, right;
};

static std::unique_ptr<Tree> build(const double *x, int n) {
  if (n == 0)
    return {};
  auto tree = std::make_unique<Tree>();
  tree->value = x[n / 2];
  tree->left = build(x, n / 2);
  tree->right = build(x + n / 2 + 1, n - n / 2 - 1);
  return tree;
}

static double evaluate(const Tree *tree) {
  if (!tree)
    return 1;
  return sin(tree->value * evaluate(tree->left.get())) + evaluate(tree->right.get()) * tree->value;
}

// An array of these has its length stored before it.
struct Wiped {
  double value = 1;
  ~Wiped() { value = 0; }
};

static double owners(const double *x, int n) {
  const auto tree = build(x, n);
  const std::unique_ptr<Wiped[]> cells(new Wiped[n]);
  for (int i = 0; i < n; ++i)
    cells[i].value *= x[i];
  return evaluate(tree.get()) * cells[2].value;
}

struct Negative {};

static double square_or_throw(double x, double *product) {
  const auto held = std::make_unique<double>(x);
  *product *= *held;
  if (x < 0)
    throw Negative();
  return *held * x;
}

static double catches(const double *x, int n) {
  double sum = 0, product = 1;
  for (int i = 0; i < n; ++i) {
    try {
      sum += square_or_throw(x[i], &product);
    } catch (const Negative &) {
      sum *= x[i];
    }
  }
  return sum * product;
}

static double throws(const double *x, int n) {
  double sum = 0, product = 1;
  for (int i = 0; i < n; ++i)
    sum += square_or_throw(x[i], &product);
  return sum * product;
}

static void exception_leaves_request(const double *x, int n) {
  double shadow[MAX_INPUTS] = {};
  int caught = 0;
  try {
    FWDDIFF(throws, x, shadow, n);
  } catch (const Negative &) {
    ++caught;
  }
  try {
    AUTODIFF(throws, x, shadow, n);
  } catch (const Negative &) {
    ++caught;
  }
  expect("caught", 0, caught, 2);
}

struct Arena {
  char *top;
  int calls;
};

void *operator new(size_t bytes, Arena &arena) {
  ++arena.calls;
  arena.top += bytes;
  return arena.top - bytes;
}

static double in_arena(double x, Arena *arena) { return *new (*arena) double(x * x); }

// Neither an overload of new nor a class of std::chrono is known by its name alone.
static double in_duration(double x) { return std::chrono::duration<double>(x).count() * x; }

static void familiar_names() {
  alignas(double) char memory[64];
  Arena arena{memory, 0};
  expect("arena", 0, __autodiff<double>((void *)in_arena, 3.0, ad_const, &arena), 6);
  expect("arena calls", 0, arena.calls, 1);
  expect("duration", 0, __autodiff<double>((void *)in_duration, 3.0), 6);
}

int main() {
  const double x[] = {0.7, 1.3, -0.4, 2.1, 0.9, 1.7};
  exception_leaves_request(x, 6);
  familiar_names();
  (void)CHECK(owners, x);
  (void)CHECK(catches, x);
  return failures != 0;
}
