// Named model parameters in a std::unordered_map with string keys, rehashed while it is in use.
//
// RUN: %check %s -O0
// RUN: %check %s -O2
#include "check.h"
#include <string>
#include <unordered_map>

using Parameters = std::unordered_map<std::string, double>;

static double pressure(const Parameters &p, double volume) {
  return p.at("temperature") / (volume - p.at("excluded volume per mole")) -
         p.at("attraction") / (volume * volume);
}

double f(const double *x, int n) {
  Parameters p{{"temperature", x[0]}};
  p["attraction"] = x[1] * x[1];
  p.reserve(64);
  p.emplace("excluded volume per mole", 0.1 * x[2]);
  const double cold = pressure(p, x[n - 1]);
  p["temperature"] *= p["attraction"];
  return cold * pressure(p, 2);
}

int main() {
  const double x[] = {1.3, 1.1, 0.4, 0.9};
  return CHECK(f, x);
}
