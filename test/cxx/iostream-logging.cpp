// Active values are written to std::cerr, to a string stream and with printf as they are computed.
//
// RUN: %check %s -O0
// RUN: %check %s -O2
#include "check.h"
#include <iomanip>
#include <iostream>
#include <sstream>

double f(const double *x, int n) {
  std::ostringstream trace;
  double balance = 1;
  for (int year = 0; year < n; ++year) {
    balance *= 1 + 0.1 * x[year];
    trace << std::setw(8) << std::setprecision(4) << balance;
    if (x[year] < 0)
      std::cerr << "loss in year " << year << ": " << x[year] << std::endl;
  }
  std::cout << trace.str() << '\n';
  printf("closing balance %g\n", balance);
  return log(balance);
}

int main() {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(f, x);
}
