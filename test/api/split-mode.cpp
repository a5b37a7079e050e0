// The halves of reverse mode may be far apart: tapes are used in any order, after the inputs have
// changed, and in another thread. Nothing leaks.
//
// RUN: %check %s
// RUN: %check %s -O1 -fsanitize=address
// RUN: %clangxx -O2 %s -o %t
// RUN: not --crash %t other 2>&1 | FileCheck %s
#include "expect.h"
#include <adpass/adpass.h>
#include <stdexcept>
#include <thread>
#include <vector>

struct Taped {
  void *tape;
  double value;
};
struct Two {
  double first, second;
};

double product(const double *x, int n, double scale) {
  std::vector<double> partial{scale};
  for (int i = 0; i < n; ++i)
    partial.push_back(partial.back() * x[i]);
  if (n > 3)
    throw std::length_error("too long");
  return partial.back();
}

double power(double x, int n) { return n ? x * power(x, n - 1) : 1; }

int main(int count, char **) {
  double x[4] = {2, 3, 5, 1}, dx[4] = {};
  const auto all = __ad_augmentfwd<Taped>((void *)product, x, dx, 3, 2.0);
  const auto two = __ad_augmentfwd<Taped>((void *)product, x, dx, 2, 1.0);
  EXPECT(all.value, 60);
  x[0] = x[1] = x[2] = NAN;
  // CHECK: both halves of a request must be given the same shadows
  EXPECT(__ad_reverse((void *)product, x, count > 1 ? x : dx, 3, 2.0, all.tape), 30);
  EXPECT(dx[0], 30);
  std::thread([&] {
    EXPECT(__ad_reverse((void *)product, x, dx, 2, 1.0, 10.0, two.tape), 60);
  }).join();
  EXPECT(dx[0], 60);
  EXPECT(dx[2], 12);

  int caught = 0;
  try {
    __ad_augmentfwd((void *)product, x, dx, 4, 1.0);
  } catch (const std::length_error &) {
    ++caught;
  }
  EXPECT(caught, 1);

  void *tape = __ad_augmentfwd((void *)power, ad_width, 2, 1.001, 1000);
  EXPECT(__ad_reverse<Two>((void *)power, ad_width, 2, 1.001, 1000, 1.0, 2.0, tape).second,
         2000 * pow(1.001, 999));
  return failures;
}
