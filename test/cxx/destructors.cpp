// Destructors that do active work: one puts back a saved value; another, of a movable buffer, adds
// to a total.
//
// RUN: %check %s -O0
// RUN: %check %s -O2
#include "check.h"
#include <utility>

struct Override {
  Override(double &place, double value) : place(place), saved(std::exchange(place, value)) {}
  ~Override() { place = saved; }
  double &place, saved;
};

class Penalty {
public:
  Penalty(int size, double &total) : size(size), data(new double[size]()), total(total) {}
  Penalty(Penalty &&other)
      : size(std::exchange(other.size, 0)), data(std::exchange(other.data, nullptr)),
        total(other.total) {}
  ~Penalty() {
    for (int i = 0; i < size; ++i)
      total += data[i] * data[i];
    delete[] data;
  }
  double &operator[](int i) { return data[i]; }

private:
  int size;
  double *data, &total;
};

double f(const double *x, int n) {
  double total = 0, weight = x[0];
  for (int pass = 1; pass < n; ++pass) {
    Override heavier(weight, weight + x[pass]);
    Penalty draft(n, total);
    for (int i = 0; i < n; ++i)
      draft[i] = weight * sin(x[i] * pass);
    if (x[pass] < 0)
      continue;
    Penalty kept = std::move(draft);
    kept[0] *= total;
  }
  return total * weight;
}

int main() {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(f, x);
}
