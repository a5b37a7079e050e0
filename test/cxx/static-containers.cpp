// Scratch containers that are static or thread_local, grow under a request, and outlive it.
//
// RUN: %check %s -O0 -fsanitize=address
// RUN: %check %s -O2
#include "check.h"
#include <map>
#include <thread>
#include <vector>

static thread_local std::vector<double> scratch;
static thread_local double last;

static double smooth(const double *x, int n) {
  scratch.clear();
  last = x[0];
  for (int i = 0; i < 3 * n; ++i)
    scratch.push_back(last = sin(last) + x[i % n]);
  double total = 0;
  for (const double value : scratch)
    total += value * last;
  return total;
}

static double memoised(const double *x, int n) {
  static std::map<int, double> table;
  table.clear();
  for (int i = 0; i < 2 * n; ++i)
    table[i % 3] += x[i % n] * (1 + table[(i + 1) % 3]);
  return table[0] * table[2];
}

int main() {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  double want[4] = {}, got[2][4] = {};
  AUTODIFF(smooth, ad_dup, x, want, ad_const, 4);
  auto request = [&](int which) {
    for (int call = 0; call < 50; ++call)
      AUTODIFF(smooth, ad_dup, +x, got[which], ad_const, 4);
  };
  std::thread other(request, 1);
  request(0);
  other.join();
  for (int i = 0; i < 8; ++i)
    expect("in a thread", i, got[i / 4][i % 4] / 50, want[i % 4]);
  return CHECK(smooth, x) | CHECK(memoised, x);
}
