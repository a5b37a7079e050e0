// A shadow that is copied, or has another type of number, would lose the gradient in silence.
//
// RUN: %refuse %s
#include <vector>

template <class... Args> void __autodiff(void *, Args...);

double head(const std::vector<double> &x) { return x[0]; }
double first(const double *x) { return x[0]; }

void requests(std::vector<double> &x, std::vector<double> &dx) {
  // CHECK-DAG: error: {{.*}}the shadow of argument 1 {{.*}} is copied by the request
  __autodiff((void *)head, x, dx);
  double y[2] = {};
  float dy[2] = {};
  // CHECK-DAG: error: {{.*}}the shadow of argument 1 {{.*}} must hold the same type of number
  __autodiff((void *)first, y, dy);
}
