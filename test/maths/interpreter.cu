// Each thread interprets a list of operations that is known only at run time, and takes its
// gradient and a Hessian-vector product by nested requests. The reference is closed forms in long
// double.
// RUN: %check %s

#include "Inputs/interpreter.h"

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

extern __device__ int ad_const, ad_dup;
template <class... Args> __device__ void __autodiff(void *, Args...);
template <class... Args> __device__ void __fwddiff(void *, Args...);

template <class T> struct Job {
  T x[inputs], v[inputs], gradient[inputs], product[inputs];
};

template <class T> __device__ void gradient(const Program *program, const T *x, T *g) {
  __autodiff((void *)interpret<T>, ad_const, program, ad_dup, x, g);
}

template <class T> __global__ void kernel(const Program *program, Job<T> *jobs, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count)
    return;
  T unused[inputs] = {};
  gradient(program, jobs[i].x, jobs[i].gradient);
  __fwddiff((void *)gradient<T>, ad_const, program, ad_dup, &jobs[i].x[0], &jobs[i].v[0], ad_dup,
            &unused[0], &jobs[i].product[0]);
}

// NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must come back on the next run.
static std::mt19937 generator;
static int failures;
static double worst;

template <class T> static void launch(const Program &program, std::vector<Job<T>> &jobs) {
  const size_t bytes = jobs.size() * sizeof jobs[0];
  Program *listing;
  Job<T> *batch;
  cudaMalloc(&listing, sizeof program);
  cudaMalloc(&batch, bytes);
  cudaMemcpy(listing, &program, sizeof program, cudaMemcpyHostToDevice);
  cudaMemcpy(batch, jobs.data(), bytes, cudaMemcpyHostToDevice);
  kernel<<<(jobs.size() + 31) / 32, 32>>>(listing, batch, jobs.size());
  cudaMemcpy(jobs.data(), batch, bytes, cudaMemcpyDeviceToHost);
  cudaFree(listing);
  cudaFree(batch);
  if (const cudaError_t error = cudaGetLastError()) {
    std::printf("FAIL: %s\n", cudaGetErrorString(error));
    ++failures;
  }
}

// An error is measured in units in the last place of the vector's largest entry.
template <class T> static void compare(const char *what, const T *got, const Real *want) {
  Real size = 0;
  for (int i = 0; i < inputs; ++i)
    size = std::max(size, std::fabs(want[i]));
  for (int i = 0; i < inputs; ++i) {
    const double units =
        got[i] == want[i] ? 0
                          : std::fabs(got[i] - want[i]) / size / std::numeric_limits<T>::epsilon();
    worst = std::max(worst, units);
    if (!(units <= 128)) {
      std::printf("FAIL %s [%d]: got %.17g, want %.17Lg\n", what, i, got[i], want[i]);
      ++failures;
    }
  }
}

template <class T> static void check(const Program &program, std::vector<Job<T>> jobs) {
  launch(program, jobs);
  for (const Job<T> &job : jobs) {
    Real gradient[inputs], product[inputs];
    for (int i = 0; i < inputs; ++i) {
      const Jet result = reference(program, job.x, job.v, i);
      gradient[i] = result.u, product[i] = result.uv;
    }
    const int before = failures;
    compare("gradient", job.gradient, gradient);
    compare("product", job.product, product);
    if (failures != before)
      std::printf("  at %g, %g, last operation %d\n", job.x[0], job.x[1],
                  program.code[program.length - 1].op);
  }
}

// Sums every operation, in a random order. Each takes inputs or earlier results, which are brought
// between 0.25 and 0.75 to be in every domain.
static Program every_operation() {
  std::vector<int> order(operations), pool(inputs);
  std::iota(order.begin(), order.end(), 0);
  std::iota(pool.begin(), pool.end(), 0);
  std::shuffle(order.begin(), order.end(), generator);
  Program p = {};
  const int quarter = p.add(Constant, 1), half = p.add(Constant, 2), seven = p.add(Constant, 28);
  int sum = quarter;
  for (const int op : order) {
    std::shuffle(pool.begin(), pool.end(), generator);
    int a = pool[0];
    if (op == Acosh)
      a = p.add(Recip, a);
    if (op == Rem || op >= Abs)
      a = p.add(Mul, p.add(Sub, a, pool[2]), seven);
    const int result = p.add(Op(op), a, op == Powi ? int(generator() % 7) - 2 : pool[1]);
    pool.push_back(p.add(Add, half, p.add(Mul, quarter, p.add(Sin, result))));
    sum = p.add(Add, sum, result);
  }
  return p;
}

template <class T> static void check_programs() {
  auto uniform = [](T low, T high) { return low + (high - low) * T(generator() % 9973) / 9973; };
  for (int round = 0; round < 3; ++round) {
    std::vector<Job<T>> jobs(45);
    for (Job<T> &job : jobs)
      for (int i = 0; i < inputs; ++i)
        job.x[i] = uniform(0.25, 0.75), job.v[i] = uniform(-1, 1);
    check(every_operation(), jobs);
  }
}

// Where a textbook formula in T would overflow, underflow or cancel.
template <class T> static void check_edges() {
  const T huge = 4 * std::sqrt(std::numeric_limits<T>::max()), large = std::pow(huge, T(0.6));
  const T near = std::sqrt(std::numeric_limits<T>::epsilon()) / 3;
  const struct {
    Op op;
    T a, b;
  } edges[] = {{Div, huge, large},
               {Pow, 1 / large, 3},
               {Atan2, large, -large / 3},
               {Hypot, huge, huge / 3},
               {Hypot, 1 / huge, 3 / huge},
               {Cbrt, -1 / huge},
               {Expm1, -40},
               {Log1p, near - 1},
               {Asin, 1 - near},
               {Asin, near},
               {Acos, near - 1},
               {Atan, large},
               {Tanh, 20},
               {Tanh, near},
               {Asinh, -huge / 16},
               {Acosh, huge / 16},
               {Acosh, 1 + near},
               {Atanh, 1 - near},
               {Atanh, near}};
  for (const auto &edge : edges) {
    Program p = {};
    p.add(edge.op, 0, 1);
    check<T>(p, {{{edge.a, edge.b}, {0.5, -1.5}}});
  }
}

template <class T> static void check_all(const char *type) {
  worst = 0;
  check_programs<T>();
  check_edges<T>();
  std::printf("%s: the worst error is %.1f units in the last place\n", type, worst);
}

int main() {
  check_all<float>("float");
  check_all<double>("double");
  return failures != 0;
}
