// A replay rounds as the first run did, and keeps away from memory that a lock protects.
//
// RUN: %check %s -O0 -pthread -mllvm -adpass-memory-budget=0
// RUN: %check %s -O2 -pthread -mllvm -adpass-memory-budget=0
#include "expect.h"
#include <atomic>
#include <cfenv>
#include <mutex>
#include <thread>
#include <vector>

template <class Result, class... Args> Result __autodiff(void *, Args...);
template <class Result, class... Args> Result __fwddiff(void *, Args...);

// The logistic map makes a different last bit a different orbit.
static double upwards(double x, int steps) {
  fesetround(FE_UPWARD);
  double y = 0, z = 0.3;
  for (int step = 0; step < steps; ++step) {
    z = 3.9 * z * (1 - z);
    y = sin(y) + z * x;
  }
  fesetround(FE_TONEAREST);
  return y;
}

struct Progress {
  std::mutex lock;
  long count = 0;

  void add() {
    const std::lock_guard<std::mutex> guard(lock);
    ++count;
  }
};

static double report(double x, Progress *progress, int steps) {
  for (int step = 0; step < steps; ++step) {
    x += 1e-5 * sin(x);
    progress->add();
  }
  return x;
}

// The loop can't be replayed beside its reverse, since its call may throw.
static double power(double x, int n) {
  if (n < 0)
    throw n;
  return n ? sin(x) * power(x, n - 1) : 1;
}

static double series(double x, int n) {
  const std::vector<double> terms(n, x);
  double total = 0;
  for (int i = 0; i < n; ++i)
    total += power(x, i);
  return total + terms[0];
}

int main() {
  EXPECT(__autodiff<double>((void *)upwards, 0.5, 400),
         __fwddiff<double>((void *)upwards, 0.5, 1.0, 400));
  EXPECT(__autodiff<double>((void *)series, 0.5, 3), 1 + cos(0.5) + sin(1.0));

  Progress progress;
  std::atomic<bool> done = false;
  long added = 0;
  const double slope = __fwddiff<double>((void *)report, 0.5, 1.0, ad_const, &progress, 20000);
  std::thread other([&] {
    for (; !done; ++added)
      progress.add();
  });
  EXPECT(__autodiff<double>((void *)report, 0.5, ad_const, &progress, 20000), slope);
  done = true;
  other.join();
  EXPECT(progress.count - added, 40000);
  return failures;
}
