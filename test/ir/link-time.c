// The linker serves a request whose callee is in another file.
//
// RUN: %clang_plain -O2 -flto -c %s -o %t.main.o
// RUN: %clang_plain -O2 -flto -c %s -DLIBRARY -o %t.library.o
// RUN: %clang -flto -fuse-ld=lld -Wl,--load-pass-plugin=%plugin \
// RUN:   %t.main.o %t.library.o -lm -o %t
// RUN: %t
#include "expect.h"

#ifdef LIBRARY
double viscosity(double temperature) { return exp(-temperature) * temperature; }
#else
double viscosity(double temperature);
double __autodiff(void *, ...);

static double drag(double temperature, double speed) { return viscosity(temperature) * speed; }

int main(void) {
  EXPECT(__autodiff((void *)drag, ad_out, 2.0, ad_const, 3.0), -3 * exp(-2));
  return failures;
}
#endif
