// RUN: %check %s
// A request leaves a std::map with the very shape and colours that the library would have given it.
#include "check.h"
#include <map>
#include <random>
#include <set>

using Set = std::multiset<int>;

static void edit(Set &set, unsigned choice) {
  const int key = (choice >> 8) % 64;
  if (choice & 1)
    set.insert(key);
  else if (const auto found = set.lower_bound(key); found != set.end())
    set.erase(found);
}

// A hash of the keys in both directions.
static double walk(const Set &set) {
  unsigned hash = 0;
  for (const int key : set)
    hash = 31 * hash + key;
  for (auto each = set.end(); each != set.begin();)
    hash = 31 * hash + *--each;
  return hash;
}

static double editAndWalk(double x, Set *set, unsigned choice) {
  edit(*set, choice);
  return x * walk(*set);
}

#ifdef __GLIBCXX__
using Node = const std::_Rb_tree_node_base;

static bool sameShape(Node *a, Node *b, Node *parent) {
  if (!a || !b)
    return a == b;
  return a->_M_parent == parent && a->_M_color == b->_M_color &&
         sameShape(a->_M_left, b->_M_left, a) && sameShape(a->_M_right, b->_M_right, a);
}

static bool sameShape(const Set &a, const Set &b) {
  return sameShape(a.end()._M_node->_M_parent, b.end()._M_node->_M_parent, a.end()._M_node);
}
#else
static bool sameShape(const Set &, const Set &) { return true; }
#endif

static double f(const double *x, int n) {
  std::map<int, double> map;
  for (int i = 0; i < 200; ++i) {
    const unsigned choice = i * i * 2654435761U >> 9;
    if (choice % 3)
      map[choice % 41] += x[i % n] * x[(i + 1) % n];
    else
      map.erase(choice % 41);
  }
  double total = 0;
  for (auto each = map.rbegin(); each != map.rend(); ++each)
    total = 0.9 * total + sin(each->second);
  for (const auto &[key, value] : map)
    total = 0.9 * total + value / (1 + key);
  return total;
}

int main() {
  std::mt19937 random; // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  Set set, want;
  for (int i = 0; i < 20000 && !failures; ++i) {
    // Phases of growth and of decay take the tree from empty to a few hundred nodes.
    const unsigned choice = random() << 1 | (random() % 8 < (i / 500 % 2 ? 1 : 6));
    edit(want, choice);
    double hash = walk(want);
    if (i % 3 == 0)
      edit(set, choice);
    else if (i % 3 == 1)
      hash = FWDDIFF(editAndWalk, ad_dup, 1.0, 1.0, ad_const, &set, ad_const, choice);
    else
      hash = __autodiff<double>((void *)editAndWalk, 1.0, ad_const, &set, ad_const, choice);
    expect("same keys", i, set == want && walk(set) == walk(want) && hash == walk(want), 1);
    expect("same shape", i, sameShape(set, want), 1);
  }
  const double x[] = {0.3, 1.1, -0.4, 0.9, 0.6};
  return CHECK(f, x);
}
