// Checks x86 intrinsics against the processor: under a request the value must have the same bits,
// and both modes must match a finite difference.
#pragma once
#include <cmath>
#include <cstdio>
#include <cstring>
#include <immintrin.h>
#include <type_traits>

extern int ad_const, ad_dup;
void __autodiff(void *, ...);
void __fwddiff(void *, ...);

static int failures;

// CHECK(__m128, _mm_min_ps(a, b)) checks an expression in the vectors a, b and c, whose lanes are
// also at `p`. An approximation is given with the function whose derivative it should have.
#define CHECK(V, ...) CHECK_LIKE(V, (__VA_ARGS__), __VA_ARGS__)
#define CHECK_LIKE(V, value, ...)                                                                  \
  check<V, decltype(EXPRESSION(V, value)), decltype(EXPRESSION(V, __VA_ARGS__))>(__LINE__)
#define EXPRESSION(V, ...) [](V a, V b, V c, const auto *p) { return __VA_ARGS__; }

template <class V> using Lane = std::remove_cvref_t<decltype(V{}[0])>;

template <class V, class Expression> void apply(const Lane<V> *x, double *y) {
  V a, b, c;
  constexpr int lanes = sizeof a / sizeof *x;
  memcpy(&a, x, sizeof a), memcpy(&b, x + lanes, sizeof b), memcpy(&c, x + 2 * lanes, sizeof c);
  const auto result = Expression()(a, b, c, x);
  if constexpr (std::is_arithmetic_v<decltype(result)>)
    y[0] = result;
  else
    for (unsigned i = 0; i < sizeof result / sizeof result[0]; ++i)
      y[i] = result[i];
}

template <class T>
[[gnu::noinline]] void compare(int line, int inputs, void (*value)(const T *, double *),
                               void (*model)(const T *, double *),
                               void (*derive)(const T *, const T *, T *, double *, double *,
                                              double *)) {
  for (int trial = 0; trial < 6; ++trial) {
    T x[48], dx[48], above[48], below[48], gradient[48] = {};
    double y[16] = {}, dy[16] = {}, seed[16], want[16] = {}, high[16] = {}, low[16] = {};
    // Inputs are apart from each other, and from the multiples of a quarter, by more than a step.
    const double step = 1.0 / 512;
    for (int i = 0; i < inputs; ++i) {
      x[i] = ((i * 29 + trial * 11) % 53 - 26.5) / 8 + 0.013, dx[i] = i % 5 - 2.5;
      above[i] = x[i] + step * dx[i], below[i] = x[i] - step * dx[i];
    }
    // The last two trials only check values, with ties and NaNs.
    for (int i = 0; trial >= 4 && i < inputs; ++i)
      x[i] = (i + trial) % 5 == 0 ? NAN : i % 3 ? 0.0 : i % 2 ? 2.5 : -0.0;
    for (int i = 0; i < 16; ++i)
      seed[i] = 1 + i;
    derive(x, dx, gradient, y, dy, seed);
    value(x, want), model(above, high), model(below, low);
    bool right = true;
    double balance = 0, size = 1;
    for (int i = 0; i < 16; ++i) {
      right &= std::isnan(want[i]) ? std::isnan(y[i])
                                   : y[i] == want[i] && std::signbit(y[i]) == std::signbit(want[i]);
      const double slope = (high[i] - low[i]) / (2 * step);
      right &= trial >= 4 || std::fabs(dy[i] - slope) <= 0.02 * (0.1 + std::fabs(slope));
      balance += (1 + i) * dy[i], size += (1 + i) * std::fabs(dy[i]);
    }
    for (int i = 0; i < inputs; ++i)
      balance -= gradient[i] * dx[i];
    if (!right || (trial < 4 && !(std::fabs(balance) <= 1e-5 * size)))
      printf("FAIL line %d, trial %d\n", line, trial), ++failures;
  }
}

template <class V, class Value, class Model> void check(int line) {
  using T = Lane<V>;
  compare<T>(line, 3 * sizeof(V) / sizeof(T), apply<V, Value>, apply<V, Model>,
             [](const T *x, const T *dx, T *gradient, double *y, double *dy, double *seed) {
               __autodiff((void *)apply<V, Value>, ad_dup, x, gradient, ad_dup, y, seed);
               __fwddiff((void *)apply<V, Value>, ad_dup, x, dx, ad_dup, y, dy);
             });
}
