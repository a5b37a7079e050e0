// Virtual calls on objects that the caller made, multiple and virtual inheritance, dynamic_cast,
// pointers to members, and a class whose override has no derivative but is never called.
//
// RUN: %check %s -O0 -fsanitize=address
// RUN: %check %s -O2
#include "check.h"
#include <any>
#include <functional>
#include <memory>
#include <vector>

struct Node {
  virtual ~Node() = default;
  virtual double value(double t) const = 0;
  double twice(double t) const { return 2 * value(t); }
};

struct Named {
  virtual ~Named() = default;
  double weight = 1;
};

struct Line : Named, virtual Node {
  explicit Line(double slope) : slope(slope) {}
  double value(double t) const override { return weight * slope * t; }
  double slope;
};

struct Product : virtual Node {
  double value(double t) const override { return left->value(t) * sin(right->value(t)); }
  std::unique_ptr<Node> left, right;
};

struct Vendor : Node {
  double value(double t) const override {
    __asm__("sqrtsd %0, %0" : "+x"(t));
    return t;
  }
};

static std::unique_ptr<Node> grow(const double *x, int n) {
  if (n == 1)
    return std::make_unique<Line>(*x);
  auto product = std::make_unique<Product>();
  product->left = grow(x, n / 2);
  product->right = grow(x + n / 2, n - n / 2);
  for (Node *side : {product->left.get(), product->right.get()})
    if (auto *line = dynamic_cast<Line *>(side))
      line->weight = cos(x[0]);
  return product;
}

static double tree(const double *x, int n) {
  const std::unique_ptr<Node> root = grow(x, n);
  double (Node::*const ways[])(double) const = {&Node::value, &Node::twice};
  double total = 0;
  for (int i = 0; i < n; ++i)
    total += (*root.*ways[i % 2])(x[i]);
  return total;
}

static double erased(const double *x, int n) {
  std::vector<std::any> items;
  std::vector<std::function<float(float)>> scales;
  for (int i = 0; i < n; ++i) {
    items.push_back(i % 2 ? std::any(x[i] * x[0]) : std::any(std::vector<double>{x[i], x[1]}));
    scales.emplace_back([i](float t) { return t * i; });
  }
  double total = 0;
  for (int i = 0; i < n; ++i)
    if (const auto *number = std::any_cast<double>(&items[i]))
      total += *number * scales[i](2);
    else
      total *= std::any_cast<const std::vector<double> &>(items[i])[0];
  return total;
}

static double evaluate(const Node &node, double t) { return node.value(t); }

int main() {
  expect("the override itself", 0, evaluate(Vendor(), 4), 2);
  Line line(3), shadow(0);
  shadow.weight = 0;
  const Node *node = &line, *of_node = &shadow;
  expect("by t", 0, __autodiff<double>((void *)evaluate, ad_dup, node, of_node, ad_out, 5.0), 3);
  expect("by the slope", 0, shadow.slope, 5);
  expect("by the weight", 0, shadow.weight, 15);
  const double x[] = {0.3, 1.1, -0.4, 0.9, 0.6};
  return CHECK(tree, x) | CHECK(erased, x);
}
