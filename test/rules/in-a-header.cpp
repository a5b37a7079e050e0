// Each file has its own copy of a rule, and the linker serves a request that spans both.
//
// RUN: %clangxx -O2 -flto -c -DLIBRARY %s -o %t.o
// RUN: %clangxx -O2 -flto -fuse-ld=lld -Wl,--load-pass-plugin=%plugin %s %t.o -o %t && %t
#include <adpass/adpass.hpp>

inline double whole(double x) { return __builtin_floor(x); }
AD_RULE(whole, [](double x, double dx) { return std::pair{whole(x), dx}; });

double model(double x);
#ifdef LIBRARY
double model(double x) { return whole(x) * x; }
#else
int main() { return ad::grad(model, 2.5) != 4.5; }
#endif
