// Newton's method on Kepler's equation: a while loop whose trip count depends on active values and
// differs from one pass of the outer loop to the next.
//
// RUN: %check %s
#include "check.h"

double f(const double *x, int n) {
  const double eccentricity = x[0];
  double total = 0;
  for (int i = 1; i < n; ++i) {
    double anomaly = x[i], change = 1;
    while (fabs(change) > 1e-13) {
      change = (anomaly - eccentricity * sin(anomaly) - x[i]) / (1 - eccentricity * cos(anomaly));
      anomaly -= change;
    }
    total += 1 - eccentricity * cos(anomaly);
  }
  return total;
}

int main(void) {
  const double x[] = {0.6, 0.4, 1.3, 3.0};
  return CHECK(f, x);
}
