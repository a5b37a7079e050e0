// Two files instantiate the same templates with different functions, beside a program's own
// declarations of the intrinsics and markers.
//
// RUN: %clangxx -O0 -std=c++17 -Wall -Wextra -pedantic -Werror -DSECOND -c %s -o %t.o
// RUN: %clangxx -O0 -std=c++26 -Wall -Wextra -pedantic -Werror %s %t.o -o %t && %t
double __autodiff(void *, ...);
extern "C" double __fwddiff(void *, ...);
int ad_const [[gnu::weak]];

#include "expect.h"
#include <adpass/adpass.hpp>

using namespace ad;

double check_cube();

#ifdef SECOND
static double cube(double x) { return x * x * x; }

double check_cube() {
  EXPECT(grad(cube, 2.0), 12);
  EXPECT(hessian_sparsity(cube, 2.0).nonzeros(), 1);
  return failures;
}
#else
static double square(double x) { return x * x; }

int main() {
  EXPECT(grad(square, 2.0), 4);
  EXPECT(hessian_sparsity(square, 2.0).nonzeros(), 1);
  EXPECT(__autodiff((void *)square, 2.0), 4);
  EXPECT(__fwddiff((void *)square, ad_dup, 2.0, 1.0), 4);
  EXPECT(check_cube(), 0);
  return failures;
}
#endif
