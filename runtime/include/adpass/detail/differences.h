// Compares a gradient with finite differences, for the C and C++ headers alike.
//
// No one step suits every function. So steps are tried from long to short, and how much the
// estimates differ tells which is best and how far it can be trusted.
#pragma once

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

/// The entry of a gradient that agrees least with its finite difference.
typedef struct {
  bool ok; ///< Whether even this one's error is within the tolerance.
  size_t index;
  double derivative, finite_difference;
  /// Their distance, relative to the larger or to what rounding hides; infinite for a NaN.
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
  double slope, doubt;
} adpass_estimate;

/// Improves \p best with steps below \p scale. They are powers of two, so that adding one is exact.
static inline void adpass_refine(const adpass_axes *f, size_t index, double scale,
                                 adpass_estimate *best) {
  double central = NAN, extrapolated = NAN;
  for (int level = 0; level < 16 && !(best->doubt <= f->tolerance / 100 * fabs(best->slope));
       ++level) {
    const double step = ldexp(1, ilogb(scale) - 5 - 2 * level);
    const double above = f->moved(f->context, index, step);
    const double below = f->moved(f->context, index, -step);
    const double rounding = f->epsilon * fmax(fabs(above), fabs(below)) / step;
    if (rounding >= best->doubt || step < 4 * f->epsilon * scale)
      return;
    const double finer = (above - below) / (2 * step), slope = finer + (finer - central) / 15;
    const double doubt = fabs(slope - extrapolated) + rounding;
    if (doubt < best->doubt) {
      best->slope = slope;
      best->doubt = doubt;
    }
    central = finer;
    extrapolated = slope;
  }
}

/// Checks one entry, and keeps it in \p worst if it is that.
static inline void adpass_check_entry(const adpass_axes *f, size_t index, double x,
                                      double derivative, ad_gradient_check *worst) {
  adpass_estimate best = {NAN, INFINITY};
  // Steps within x keep its sign. Longer ones are for an x that is small by chance.
  if (isnormal(x))
    adpass_refine(f, index, fabs(x), &best);
  if (fabs(x) < 0.25)
    adpass_refine(f, index, 1, &best);
  const double size = fmax(fabs(derivative), fabs(best.slope)), noise = 10 * best.doubt;
  const double distance = fabs(derivative - best.slope);
  const double ratio = distance == 0 ? 0 : distance / fmax(size, noise / f->tolerance);
  const double error = isnan(ratio) ? (double)INFINITY : ratio;
  worst->unchecked += derivative != 0 && noise > size;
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
  if (check.unchecked)
    snprintf(caveat, sizeof caveat, "; %zu too small to check", check.unchecked);
  return snprintf(
      text, size, "%s: the worst entry, %zu, is %.8g and a finite difference gives %.8g%s",
      check.ok ? "ok" : "WRONG", check.index, check.derivative, check.finite_difference, caveat);
}
