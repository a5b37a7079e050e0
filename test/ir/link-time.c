// With -flto, a request that needs another file waits for the linker: for a callee, a struct by
// value, an active global, or the target of an indirect call. One that doesn't is served at once.
//
// RUN: %clang -O2 -flto -c %s -DLIBRARY -o %t.library.o
// RUN: %each_level %clang %level -flto -fuse-ld=lld -Wl,--load-pass-plugin=%plugin %s \
// RUN:   %t.library.o -lm -o %t && %t
//
// So does one whose file was compiled without the plugin.
//
// RUN: %clang_plain -O2 -flto -c %s -DSCALARS -o %t.main.o
// RUN: %clang -flto -fuse-ld=lld -Wl,--load-pass-plugin=%plugin %t.main.o %t.library.o -lm -o %t
// RUN: %t
//
// RUN: not %clang -O2 -c %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=COMPILE
// COMPILE: 'viscosity', which has no body{{.*}}-flto{{.*}}--load-pass-plugin
//
// RUN: not %clang -O2 -flto -fuse-ld=lld %s %t.library.o -lm -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LINK
// LINK: __autodiff (ADPass needs other files: link with {{.*}}--load-pass-plugin
#include "expect.h"

double viscosity(double temperature);
extern double pressure, (*law)(double);

#ifdef LIBRARY
static double square(double t) { return t * t * pressure; }
double pressure, (*law)(double) = square;
double viscosity(double temperature) { return exp(-temperature) * temperature; }
#else
double __autodiff(void *, ...);
double __fwddiff(void *, ...);

typedef struct {
  double temperature, speed;
} Flow;

static double drag(double temperature, double speed) { return viscosity(temperature) * speed; }
static double by_value(Flow flow) { return drag(flow.temperature, flow.speed); }

static double by_law(double t) {
  pressure = t;
  return law(t);
}

static double power(double x, int n) {
  double product = 1;
  while (n--)
    product *= x;
  return product;
}

int main(int argc, char **argv) {
  EXPECT(__autodiff((void *)drag, ad_out, 2.0, ad_const, 3.0), -3 * exp(-2));
  EXPECT(__autodiff((void *)by_law, 2.0), 12);
  EXPECT(__autodiff((void *)power, 2.0, argc + 3), 32);
#ifndef SCALARS
  EXPECT(__fwddiff((void *)by_value, (Flow){2, 3}, (Flow){1, 0}), -3 * exp(-2));
#endif
  return failures;
}
#endif
