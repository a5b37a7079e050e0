// Requests sit in static initialisers, destructors, handlers and wrappers with clean-ups, and take
// lambdas and empty functors.
//
// RUN: %check %s
#include "expect.h"
#include <vector>

template <class Result, class... Args> Result __autodiff(Args...);
template <class Result, class... Args> Result __fwddiff(Args...);
double __autodiff_variadic(void *, ...);

static double square(double x) {
  const std::vector<double> copies(2, x);
  return copies[0] * copies[1];
}

static const double at_start_up = __autodiff<double>(square, 3.0);

struct OnUnwind {
  double *slope;
  ~OnUnwind() { *slope = __autodiff<double>(square, 4.0); }
};

template <class Function> double guarded_slope(Function f, double x) {
  const std::vector<int> zeros(3);
  try {
    return zeros[0] + __autodiff<double>(f, x);
  } catch (...) {
    return -1;
  }
}

struct Cube {
  double operator()(double x) const { return x * x * x; }
};

// The ABI doesn't pass the functor, but its marker is there.
static double apply(Cube cube, double x) { return cube(x); }

int main(int argc, char **) {
  double unwound = 0;
  try {
    const OnUnwind guard{&unwound};
    throw 1;
  } catch (int) {
    EXPECT(argc ? __autodiff<double>(square, 5.0) : __fwddiff<double>(square, 1.0, 1.0), 10);
  }
  EXPECT(at_start_up, 6);
  EXPECT(unwound, 8);
  EXPECT(guarded_slope(square, 2), 4);
  EXPECT(__autodiff_variadic((void *)+[](double x) { return x * x; }, 3.0), 6);
  EXPECT(__autodiff<double>(apply, ad_const, Cube{}, ad_out, 2.0), 12);
  return failures;
}
