// The sparse Hessian of a chain of springs in the plane, checked against its closed form, with the
// time and memory that it takes. The argument is the number of variables, two for each mass.
//
//   clang++ -O2 -fpass-plugin=libADPass.so -Iruntime/include spring-chain.cpp
#include <adpass/adpass.hpp>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <sys/resource.h>

using Vector = std::vector<double>;

// Each spring has stiffness 1 and rest length 1.
static double energy(const double *x, size_t n) {
  double sum = 0;
  for (size_t i = 0; i + 3 < n; i += 2) {
    const double dx = x[i + 2] - x[i], dy = x[i + 3] - x[i + 1];
    const double stretch = std::sqrt(dx * dx + dy * dy) - 1;
    sum += stretch * stretch / 2;
  }
  return sum;
}

// A spring along d, of length r, has the stiffness matrix (1 - 1/r) I + d d' / r^3.
static double closed_form(const Vector &x, int row, int col) {
  const int masses = x.size() / 2, mass = row / 2, other = col / 2;
  double sum = 0;
  for (const int end : {mass - 1, mass + 1}) {
    if (end < 0 || end == masses || (other != mass && other != end))
      continue;
    const double d[2] = {x[2 * end] - x[2 * mass], x[2 * end + 1] - x[2 * mass + 1]};
    const double r = std::hypot(d[0], d[1]);
    const double k = (row % 2 == col % 2 ? 1 - 1 / r : 0) + d[row % 2] * d[col % 2] / (r * r * r);
    sum += other == mass ? k : -k;
  }
  return sum;
}

template <class Step> static auto timed(const char *name, Step step) {
  const std::clock_t start = std::clock();
  auto made = step();
  std::printf("%s: %.2f ms\n", name, 1e3 * (std::clock() - start) / CLOCKS_PER_SEC);
  return made;
}

static double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024 / 1e6;
}

static bool run(int n) {
  // The chain starts straight and at rest, where most of the entries happen to be zero.
  Vector x(n);
  for (int i = 0; i < n; i += 2)
    x[i] = i / 2.0;
  const auto pattern =
      timed("detection", [&] { return ad::hessian_sparsity(energy, x.data(), n); });
  const auto plan = timed("colouring", [&] { return ad::hessian_plan(pattern); });

  for (int i = 0; i < n; ++i)
    x[i] += 0.2 * std::sin(i);
  const auto hessian =
      timed("Hessian", [&] { return ad::sparse_hessian(energy, x.data(), n, plan); });
  std::printf("peak memory: %.1f MB\n", peak_megabytes());

  int wrong = 0;
  for (int row = 0; row < n; ++row)
    for (int col = std::max(0, row - 4); col < std::min(n, row + 5); ++col)
      wrong += !(std::fabs(hessian(row, col) - closed_form(x, row, col)) < 1e-12);
  std::printf("%d non-zeros from %d products, %d wrong\n", hessian.nonzeros(), plan.hvps(), wrong);
  return wrong == 0;
}

int main(int argc, char **argv) try {
  const long masses = argc > 1 ? std::strtol(argv[1], nullptr, 10) / 2 : 50000;
  return run(2 * masses) ? 0 : 1;
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
