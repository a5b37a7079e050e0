// Compares a gradient with finite differences, for the C and C++ headers alike.
//
// No one step suits every function. So steps are tried from long to short, and how much the
// estimates differ tells which is best and how far it can be trusted.
#pragma once

// <math.h> is left out, since it takes names such as y1 from the program.
#include <float.h>
#include <stdbool.h>
#include <stdio.h>

/// The entry of a gradient that agrees least with its finite difference.
typedef struct {
  bool ok; ///< Whether even this one's error is within the tolerance.
  size_t index;
  double derivative, finite_difference;
  /// Their distance, relative to the larger or to what rounding hides; DBL_MAX for a NaN.
  double error;
  /// How many entries, other than zeros, are too small for a difference to measure.
  size_t unchecked;
} ad_gradient_check;

/// A function, seen along one axis at a time.
typedef struct {
  double (*moved)(void *context, size_t index, double step);
  void *context;
  double epsilon, tolerance;
} adpass_axes;

typedef struct {
  double slope, doubt; ///< The doubt is DBL_MAX while there is no estimate.
} adpass_estimate;

/// This reads the bits from memory, since fast maths assumes away NaN.
static inline bool adpass_is_finite(double x) {
  const volatile union {
    double number;
    __UINT64_TYPE__ bits;
  } both = {x};
  return (both.bits >> 52 & 0x7ff) != 0x7ff;
}

static inline double adpass_larger(double x, double y) {
  return __builtin_fabs(__builtin_fabs(x) < __builtin_fabs(y) ? y : x);
}

/// Improves \p best with steps that are small beside \p scale, which is at least the entry's size.
static inline void adpass_refine(const adpass_axes *f, size_t index, double scale,
                                 adpass_estimate *best) {
  // No round number, which might be in step with a period of f.
  double step = 0.1236067977 * scale, central = 0, extrapolated = 0;
  bool improved = false;
  for (int level = 0, usable = 0; level < 16; ++level) {
    step /= 4;
    if (step <= 4 * f->epsilon * scale ||
        best->doubt <= f->tolerance / 100 * __builtin_fabs(best->slope))
      return;
    const double above = f->moved(f->context, index, step);
    const double below = f->moved(f->context, index, -step);
    usable = adpass_is_finite(above) && adpass_is_finite(below) ? usable + 1 : 0;
    if (!usable)
      continue;
    const double finer = (above - below) / (2 * step), slope = finer + (finer - central) / 15;
    const double rounding =
        f->epsilon * (adpass_larger(above, below) + __builtin_fabs(finer) * scale) / step;
    const double doubt = __builtin_fabs(slope - extrapolated) + rounding;
    // Where f cancels digits, a short step finds noise or no change at all, and may by chance find
    // the same twice. Such a step only tells how much noise the last one had.
    const bool contradicts = best->doubt < __builtin_fabs(best->slope) / 10 &&
                             __builtin_fabs(slope - best->slope) > 2 * best->doubt;
    if (usable > 2 && doubt < best->doubt && !contradicts) {
      best->slope = slope;
      best->doubt = doubt;
      improved = true;
    } else if (improved) {
      best->doubt = adpass_larger(best->doubt, doubt / 4);
      improved = false;
    }
    if (rounding > best->doubt)
      return;
    central = finer;
    extrapolated = slope;
  }
}

/// Checks one entry, and keeps it in \p worst if it is that.
static inline void adpass_check_entry(const adpass_axes *f, size_t index, double x,
                                      double derivative, ad_gradient_check *worst) {
  adpass_estimate best = {0, DBL_MAX};
  // Steps within x keep its sign. Longer ones are for an x that is small by chance.
  adpass_refine(f, index, __builtin_fabs(x), &best);
  if (__builtin_fabs(x) < 0.25)
    adpass_refine(f, index, 1, &best);
  double error = DBL_MAX;
  if (best.doubt < DBL_MAX && adpass_is_finite(derivative)) {
    const double size = adpass_larger(derivative, best.slope), noise = 10 * best.doubt;
    const double distance = __builtin_fabs(derivative - best.slope);
    error = distance > 0 ? distance / adpass_larger(size, noise / f->tolerance) : 0;
    worst->unchecked += __builtin_fabs(derivative) > 0 && noise > size;
  }
  if (index && error <= worst->error)
    return;
  worst->ok = error <= f->tolerance;
  worst->index = index;
  worst->derivative = derivative;
  worst->finite_difference = best.slope;
  worst->error = error;
}

/// Writes one line about \p check to \p text, as snprintf does.
static inline int ad_describe_check(char *text, size_t size, ad_gradient_check check) {
  char caveat[64] = "";
  if (check.error >= DBL_MAX)
    return snprintf(text, size, "WRONG: entry %zu, or the function near there, is not finite",
                    check.index);
  if (check.unchecked)
    snprintf(caveat, sizeof caveat, "; %zu too small to check", check.unchecked);
  return snprintf(
      text, size, "%s: the worst entry, %zu, is %.8g and a finite difference gives %.8g%s",
      check.ok ? "ok" : "WRONG", check.index, check.derivative, check.finite_difference, caveat);
}
