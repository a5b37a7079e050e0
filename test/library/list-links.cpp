// RUN: %check %s
// std::list under a request does as the library does, on lists that the library goes on to use.
#include "check.h"
#include <list>
#include <random>

using List = std::list<double>;

static List::iterator at(List &list, unsigned place) {
  return std::next(list.begin(), place % (list.size() + 1));
}

static void edit(double x, List &a, List &b, unsigned choice) {
  const auto here = at(a, choice >> 8), there = at(b, choice >> 16);
  switch (choice % 8) {
  case 0:
  case 1:
    a.insert(here, x);
    break;
  case 2:
    if (here != a.end())
      a.erase(here);
    break;
  case 3:
    a.splice(here, b, there, b.end());
    break;
  case 4:
    a.splice(a.end(), a, a.begin(), here);
    break;
  case 5:
    a.reverse();
    break;
  default:
    a.swap(b);
  }
}

static bool same(const List &a, const List &b) {
  return a == b && std::equal(a.rbegin(), a.rend(), b.rbegin(), b.rend());
}

static double f(const double *x, int n) {
  List a, b;
  for (int i = 0; i < 60; ++i)
    edit(x[i % n] * x[(i + 1) % n], a, b, i * 2654435761U >> 3);
  a.splice(a.begin(), b);
  double total = 0;
  for (double element : a)
    total = 0.7 * total + sin(element);
  return total;
}

// The elements are constant, so these lists need no shadows.
static double editOnTheSide(double x, List *a, List *b, unsigned choice) {
  edit(choice, *a, *b, choice);
  return x;
}

int main() {
  std::mt19937 random; // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  List a, b, wantA, wantB;
  for (int i = 0; i < 4000 && !failures; ++i) {
    const unsigned choice = random();
    edit(choice, wantA, wantB, choice);
    if (i % 3 == 0)
      edit(choice, a, b, choice);
    else if (i % 3 == 1)
      FWDDIFF(editOnTheSide, ad_dup, 1.0, 1.0, ad_const, &a, ad_const, &b, ad_const, choice);
    else
      __autodiff<double>((void *)editOnTheSide, 1.0, ad_const, &a, ad_const, &b, ad_const, choice);
    expect("same lists", i, same(a, wantA) && same(b, wantB), 1);
    if (a.size() > 6)
      a.clear(), wantA.clear();
  }
  const double x[] = {0.3, 1.1, -0.4, 0.9, 0.6};
  return CHECK(f, x);
}
