// A replay prints nothing, draws no random numbers, and leaves the caller's memory as the loop did.
// An exception may leave a stretch, and nothing leaks.
//
// RUN: %check %s -O0 -mllvm -adpass-memory-budget=0 | FileCheck %s
// RUN: %check %s -O2 -mllvm -adpass-memory-budget=0 -fsanitize=address | FileCheck %s
//
// CHECK:      reverse
// CHECK-NEXT: {{^}} 0 10 20 30 40{{$}}
// CHECK-NEXT: thrown
#include "expect.h"
#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <vector>

template <class Result, class... Args> Result __autodiff(void *, Args...);
template <class Result, class... Args> Result __fwddiff(void *, Args...);

static int calls, notified;
static std::atomic<int> ticket;
static std::vector<int> visited;

// Being weak, it is unknown code.
__attribute__((weak)) int notify(int step) { return notified += step; }

static double drift(double *u, int n, int steps, int prints) {
  for (int step = 0; step < steps; ++step) {
    const std::vector<double> old(u, u + n);
    // NOLINTNEXTLINE(misc-predictable-rand)
    const double noise = rand() % 10 * 0.01;
    for (int i = 0; i < n; ++i)
      u[i] += noise * sin(old[(i + 1) % n]);
    if (step == 60)
      throw std::runtime_error("too long");
    ++calls;
    visited.push_back(step);
    if (prints && step % 10 == 0)
      printf(" %d", step);
  }
  return u[0] * u[n - 1];
}

static double consult(double x, int steps) {
  for (int step = 0; step < steps; ++step)
    x += 0.01 * sin(x) * (notify(step) % 3 + ticket++ % 2);
  return x;
}

static struct Model {
  double rate, forcing[3];
} model;

__attribute__((weak)) void read_forcing(int step) { model.forcing[step % 3] = 0.1 * (step % 7); }

static double forced(const Model *m, int n, int steps) {
  double y = 1;
  for (int step = 0; step < steps; ++step) {
    read_forcing(step);
    for (int i = 0; i < n; ++i)
      y += 0.01 * m->rate * m->forcing[i] * cos(y);
  }
  return y;
}

int main() {
  double u[] = {0.3, 0.7, 0.9}, v[] = {0.3, 0.7, 0.9}, du[3] = {}, dv[] = {0, 1, 0};
  srand(1);
  const double slope = __fwddiff<double>((void *)drift, ad_dup, v, dv, 3, 50, 0);
  const int next = rand(); // NOLINT(misc-predictable-rand)
  srand(1);
  puts("reverse");
  __autodiff<void>((void *)drift, ad_dup, u, du, 3, 50, 1);
  EXPECT(du[1], slope);
  EXPECT(u[2], v[2]);
  EXPECT(rand(), next); // NOLINT(misc-predictable-rand)
  EXPECT(calls, 100);
  EXPECT(visited.size(), 100);
  EXPECT(visited[99], 49);

  const double forward = __fwddiff<double>((void *)consult, 0.4, 1.0, 50);
  notified = ticket = 0;
  EXPECT(__autodiff<double>((void *)consult, 0.4, 50), forward);
  EXPECT(notified, 49 * 25);
  EXPECT(ticket, 50);

  Model tangent{1, {}}, gradient{};
  model = {0.8, {}};
  const double by_rate = __fwddiff<double>((void *)forced, ad_dup, &model, &tangent, 3, 50);
  model = {0.8, {}};
  __autodiff<void>((void *)forced, ad_dup, &model, &gradient, 3, 50);
  EXPECT(gradient.rate, by_rate);
  EXPECT(model.forcing[2], 0.5);

  try {
    __autodiff<void>((void *)drift, ad_dup, u, du, 3, 70, 0);
  } catch (const std::runtime_error &) {
    puts("\nthrown");
  }
  EXPECT(calls, 160);
  return failures;
}
