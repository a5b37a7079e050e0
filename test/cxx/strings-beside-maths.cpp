// Objects that carry short and long names beside their active fields; text picks the formula.
//
// RUN: %check %s -O0
// RUN: %check %s -O2
#include "check.h"
#include <string>
#include <vector>

struct Element {
  std::string name;
  char unit[8];
  double strength;
};

double f(const double *x, int n) {
  std::vector<Element> line;
  for (int i = 0; i < n; ++i) {
    Element element{i % 2 ? "lens" : "drift between two magnets", {}, x[i]};
    element.name += " " + std::to_string(i);
    strcpy(element.unit, i < 2 ? "m" : "dm");
    line.push_back(element);
  }
  double offset = 1, angle = std::stod("0.25");
  for (const Element &element : line) {
    const double strength = element.strength * (strcmp(element.unit, "dm") ? 1 : 0.1);
    if (element.name.find("lens") != std::string::npos)
      angle -= strength * offset;
    else
      offset += strength * angle;
  }
  return offset * angle;
}

int main() {
  const double x[] = {0.3, 1.1, 0.4, 0.9};
  return CHECK(f, x);
}
