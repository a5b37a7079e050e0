// Requests, markers and a gradient checker, for C and for C++ that manages its own shadows.
// Compile with -fpass-plugin=libADPass.so. docs/interface.md is the manual.
//
// Nothing that starts with `adpass_` or `ADPASS_` is part of the interface.
#pragma once

#include "detail/differences.h"
#include "detail/marks.h"

#ifdef __CUDA_ARCH__
#define ADPASS_MARKERS extern __attribute__((device)) int
#else
#define ADPASS_MARKERS extern int
#endif
ADPASS_MARKERS ad_const, ad_dup, ad_dupnoneed, ad_out, ad_primal_return, ad_width, ad_dupv,
    ad_dupnoneedv;
#undef ADPASS_MARKERS

#ifdef __cplusplus
template <class Result = double, class... Args> ADPASS_ANYWHERE Result __fwddiff(void *, Args...);
template <class Result = double, class... Args> ADPASS_ANYWHERE Result __autodiff(void *, Args...);
template <class Result = void *, class... Args>
ADPASS_ANYWHERE Result __ad_augmentfwd(void *, Args...);
template <class Result = double, class... Args>
ADPASS_ANYWHERE Result __ad_reverse(void *, Args...);
#else
// These return the first of their results. For all of them, declare a name with a suffix:
//   struct slopes __autodiff_slopes(void *, ...);
double __fwddiff(void *, ...);
double __autodiff(void *, ...);
void *__ad_augmentfwd(void *, ...);
double __ad_reverse(void *, ...);
#endif

/// The number, with a derivative of zero.
AD_INACTIVE ADPASS_ANYWHERE static inline double ad_stop_gradient(double x) { return x; }
AD_INACTIVE ADPASS_ANYWHERE static inline float ad_stop_gradientf(float x) { return x; }

typedef struct {
  double (*f)(const double *, size_t), *x;
  size_t n;
} adpass_call;

static inline double adpass_call_moved(void *context, size_t index, double step) {
  const adpass_call *call = (const adpass_call *)context;
  const double kept = call->x[index];
  call->x[index] = kept + step;
  const double value = call->f(call->x, call->n);
  call->x[index] = kept;
  return value;
}

/// Compares \p gradient with finite differences of \p f at \p x, which is changed and put back.
static inline ad_gradient_check ad_check_gradient(double (*f)(const double *x, size_t n), double *x,
                                                  const double *gradient, size_t n) {
  adpass_call call = {f, x, n};
  const adpass_axes axes = {adpass_call_moved, &call, DBL_EPSILON, 1e-6};
  ad_gradient_check worst = {true, 0, 0, 0, 0, 0};
  for (size_t i = 0; i < n; ++i)
    adpass_check_entry(&axes, i, x[i], gradient[i], &worst);
  return worst;
}
