// Active values inside std::optional, std::tuple and a std::variant that changes its alternative.
//
// RUN: %check %s -O0
// RUN: %check %s -O2
#include "check.h"
#include <optional>
#include <tuple>
#include <variant>

struct Disc {
  double radius;
};
struct Polygon {
  long sides;
  double edge;
};

struct Area {
  double operator()(const Disc &d) const { return M_PI * d.radius * d.radius; }
  double operator()(const Polygon &p) const {
    return p.sides * p.edge * p.edge / (4 * tan(M_PI / p.sides));
  }
};

static std::optional<std::tuple<int, double>> chord(double offset, int index) {
  if (fabs(offset) >= 1)
    return std::nullopt;
  return std::tuple{index + 3, 2 * sqrt(1 - offset * offset)};
}

double f(const double *x, int n) {
  std::variant<Disc, Polygon> shape = Disc{x[0]};
  double total = 0;
  for (int i = 0; i < n; ++i) {
    total += std::visit(Area{}, shape);
    if (const auto cut = chord(x[i], i))
      shape = std::make_from_tuple<Polygon>(*cut);
    else
      shape = Disc{x[i]};
  }
  return total * std::visit(Area{}, shape);
}

int main() {
  const double x[] = {0.3, 1.1, -0.4, 0.9};
  return CHECK(f, x);
}
