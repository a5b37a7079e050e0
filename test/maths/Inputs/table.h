// Runs the checks that table.py has written to the file CHECKS. One function for each precision
// switches over all the spellings, so that a few requests cover them.
#pragma once

#if __has_builtin(__builtin_elementwise_fmod)
#define REMAINDER __builtin_elementwise_fmod
#else
#define REMAINDER __builtin_fmod
#endif
#include <cmath>
#include <cstdio>
#include <initializer_list>

#ifdef __CUDACC__
#define DEVICE __device__
#else
#define DEVICE
#endif

extern DEVICE int ad_const, ad_dup;
template <class Result, class... Args> DEVICE Result __autodiff(void *, Args...);
template <class Result, class... Args> DEVICE Result __fwddiff(void *, Args...);

namespace table {

constexpr int most = 4; // variables

struct Truth {
  const char *label;
  bool edge;
  int variables, n;
  long double x[most];
  // The value, the gradient, and the upper half of the Hessian by rows. NaN is not checked.
  long double entries[1 + most + most * (most + 1) / 2];
};

struct Check {
  int which;
  const char *symbol;
  int bits; // The precision of its result.
  Truth truth;
};

// Not const, since clang would then copy it to the device, whose constant memory is too small.
template <class T> std::initializer_list<Check> checks;

#ifdef CHECKS
#include CHECKS
#else
template <class T> DEVICE T function(int which, const T *x, int n);
#endif

template <class T> struct Job {
  int which, n;
  // Seeds and directions are not 1, so that a rule which drops its tangent fails.
  T seed, x[most];
  T value, forward[most], reverse[most], forward_over_reverse[most][most];
  T reverse_over_reverse[most][most];
};

template <class T> DEVICE T primal(int which, int n, const T *x) { return function(which, x, n); }

template <class T> DEVICE void gradient(int which, int n, T seed, const T *x, T *g) {
  __autodiff<void>((void *)primal<T>, which, n, ad_dup, x, g, seed);
}

template <class T> DEVICE void evaluate(Job<T> &job, int variables) {
  job.value = primal(job.which, job.n, job.x);
  for (int i = 0; i < variables; ++i) {
    T v[most] = {}, g[most] = {};
    v[i] = job.seed;
    job.forward[i] = __fwddiff<T>((void *)primal<T>, job.which, job.n, ad_dup, &job.x[0], &v[0]);
    __fwddiff<void>((void *)gradient<T>, job.which, job.n, ad_const, job.seed, ad_dup, &job.x[0],
                    &v[0], ad_dup, &g[0], &job.forward_over_reverse[i][0]);
    job.reverse[i] = g[i];
#ifndef __CUDACC__
    __autodiff<void>((void *)gradient<T>, job.which, job.n, ad_const, job.seed, ad_dup, &job.x[0],
                     &job.reverse_over_reverse[i][0], ad_dup, &g[0], &v[0]);
#endif
  }
}

template <class T> Job<T> job_for(const Check &check) {
  Job<T> job = {check.which, check.truth.n, T(-0.5)};
  for (int i = 0; i < most; ++i)
    job.x[i] = T(check.truth.x[i]);
  return job;
}

// Counts the entries that are off by more than `units` in the last place, or four times that at
// second order. A zero must be exact.
template <class T> int judge(const Check &check, const Job<T> &job, int units) {
  int failures = 0;
  auto compare = [&](const char *what, int i, int order, long double got, long double want) {
    got /= std::pow(job.seed, order);
    const long double tolerance = std::ldexp(order == 2 ? 4.0L * units : units, 1 - check.bits);
    if (std::isnan(want) || std::fabs(got - want) <= tolerance * std::fabs(want))
      return;
    std::printf("FAIL %s at %s, %s [%d]: got %.21Lg, want %.21Lg\n", check.symbol,
                check.truth.label, what, i, got, want);
    ++failures;
  };
  const int count = check.truth.variables;
  const long double *slope = check.truth.entries + 1, *curve = slope + count;
  // The value only shows that the symbol is the function that the case defines.
  if (!(std::fabs(job.value - check.truth.entries[0]) <= 1e-3L * (1 + std::fabs(job.value))))
    compare("value", 0, 0, job.value, check.truth.entries[0]);
  for (int i = 0; i < count; ++i) {
    compare("forward", i, 1, job.forward[i], slope[i]);
    compare("reverse", i, 1, job.reverse[i], slope[i]);
    for (int j = i; j < count; ++j, ++curve) {
      compare("forward over reverse", i * count + j, 2, job.forward_over_reverse[i][j], *curve);
      compare("forward over reverse", j * count + i, 2, job.forward_over_reverse[j][i], *curve);
#ifndef __CUDACC__
      // This order multiplies the same partials from the other end, which an edge may not allow.
      if (!check.truth.edge)
        compare("reverse over reverse", i * count + j, 2, job.reverse_over_reverse[i][j], *curve);
#endif
    }
  }
  return failures;
}

} // namespace table
