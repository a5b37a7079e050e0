// Finds the least effort that swings up a pole on a cart, with Ipopt. ADPass gives it the gradient,
// the sparse Jacobian of the constraints and the sparse Hessian of the Lagrangian, all through a
// Runge-Kutta integrator. The problem is solved again with L-BFGS in place of the Hessian, and both
// runs are plotted in convergence.svg. docs/optimisers.md has the command that builds this.
#include "convergence-plot.h"

#include <IpIpoptApplication.hpp>
#include <IpTNLP.hpp>
#include <adpass/adpass.hpp>
#include <cmath>
#include <cstdio>

// The variables are, for each step, the state at its start and the force during it; then the last
// state. A state is the cart's position, the pole's angle from hanging, and their rates.
constexpr int Steps = 40, States = 4, Stride = States + 1;
constexpr int Variables = Steps * Stride + States, Constraints = Steps * States;
constexpr double StepTime = 1.2 / Steps, MostForce = 20;
using State = std::array<double, States>;
constexpr State Hanging{0, 0, 0, 0}, Upright{1, M_PI, 0, 0};

static State rates(const State &s, double force) {
  constexpr double Cart = 1, Bob = 0.3, Length = 0.5, Gravity = 9.81;
  const double sin = std::sin(s[1]), cos = std::cos(s[1]);
  const double push =
      (force + Bob * sin * (Length * s[3] * s[3] + Gravity * cos)) / (Cart + Bob * sin * sin);
  return {s[2], s[3], push, -(push * cos + Gravity * sin) / Length};
}

static State moved(State s, const State &rate, double time) {
  for (int i = 0; i < States; ++i)
    s[i] += time * rate[i];
  return s;
}

static double effort(const double *x) {
  double sum = 0;
  for (int k = 0; k < Steps; ++k)
    sum += StepTime * std::pow(x[k * Stride + States], 2);
  return sum;
}

// How far each step ends from where the next one starts.
static void gaps(const double *x, double *gap) {
  for (int k = 0; k < Steps; ++k, x += Stride, gap += States) {
    const State s{x[0], x[1], x[2], x[3]};
    const double force = x[States];
    const State a = rates(s, force), b = rates(moved(s, a, StepTime / 2), force),
                c = rates(moved(s, b, StepTime / 2), force),
                d = rates(moved(s, c, StepTime), force);
    for (int i = 0; i < States; ++i)
      gap[i] = s[i] + StepTime / 6 * (a[i] + 2 * b[i] + 2 * c[i] + d[i]) - x[Stride + i];
  }
}

static auto lagrangian(double weight, const double *multipliers) {
  return [=](const double *x) {
    double gap[Constraints], sum = weight * effort(x);
    gaps(x, gap);
    for (int i = 0; i < Constraints; ++i)
      sum += multipliers[i] * gap[i];
    return sum;
  };
}

// Ipopt asks once for the rows and columns of a matrix's entries, and then only for their values.
struct Entries {
  Entries(const ad::sparsity &pattern, bool only_lower_triangle) {
    for (int row = 0; row < pattern.rows(); ++row)
      for (int k = pattern.offsets()[row]; k < pattern.offsets()[row + 1]; ++k)
        if (const int col = pattern.indices()[k]; col <= row || !only_lower_triangle)
          list.emplace_back(row, col);
  }
  void places(int *rows, int *cols) const {
    for (const auto &[row, col] : list)
      *rows++ = row, *cols++ = col;
  }
  void values(const ad::sparse_matrix<double> &matrix, double *values) const {
    for (const auto &[row, col] : list)
      *values++ = matrix(row, col);
  }

  std::vector<std::pair<int, int>> list;
};

struct SwingUp : Ipopt::TNLP {
  // Nothing branches on x, so the patterns at any one point hold everywhere.
  const std::vector<double> ones = std::vector(Variables, 1.0);
  const ad::jacobian_plan jacobian{
      ad::jacobian_sparsity(gaps, ones.data(), Variables, Constraints)};
  const ad::hessian_plan hessian{
      ad::hessian_sparsity(lagrangian(1, ones.data()), ones.data(), Variables)};
  const Entries in_jacobian{jacobian.pattern(), false}, in_hessian{hessian.pattern(), true};
  std::vector<double> errors;
  double least_effort = NAN;

  bool eval_f(int, const double *x, bool, double &value) override {
    value = effort(x);
    return true;
  }

  bool eval_g(int, const double *x, bool, int, double *gap) override {
    gaps(x, gap);
    return true;
  }

  bool eval_grad_f(int n, const double *x, bool, double *gradient) override {
    ad::grad(effort, x, n, gradient);
    return true;
  }

  bool eval_jac_g(int n, const double *x, bool, int m, int, int *rows, int *cols,
                  double *values) override {
    if (values)
      in_jacobian.values(ad::sparse_jacobian(gaps, x, n, m, jacobian), values);
    else
      in_jacobian.places(rows, cols);
    return true;
  }

  bool eval_h(int n, const double *x, bool, double weight, int, const double *multipliers, bool,
              int, int *rows, int *cols, double *values) override {
    if (values)
      in_hessian.values(ad::sparse_hessian(lagrangian(weight, multipliers), x, n, hessian), values);
    else
      in_hessian.places(rows, cols);
    return true;
  }

  bool get_nlp_info(int &n, int &m, int &jacobian_size, int &hessian_size,
                    IndexStyleEnum &style) override {
    n = Variables;
    m = Constraints;
    jacobian_size = in_jacobian.list.size();
    hessian_size = in_hessian.list.size();
    style = C_STYLE;
    return true;
  }

  bool get_bounds_info(int n, double *low, double *high, int m, double *low_gap,
                       double *high_gap) override {
    for (int i = 0; i < n; ++i) {
      high[i] = i % Stride == States ? MostForce : HUGE_VAL;
      low[i] = -high[i];
    }
    for (int i = 0; i < States; ++i) {
      low[i] = high[i] = Hanging[i];
      low[n - States + i] = high[n - States + i] = Upright[i];
    }
    std::fill_n(low_gap, m, 0);
    std::fill_n(high_gap, m, 0);
    return true;
  }

  // A straight line from the first state to the last, with no force.
  bool get_starting_point(int n, bool, double *x, bool, double *, double *, int, bool,
                          double *) override {
    for (int i = 0; i < n; ++i) {
      const int step = i / Stride, part = i % Stride;
      x[i] = part == States ? 0 : Upright[part] * step / Steps;
    }
    return true;
  }

  bool intermediate_callback(Ipopt::AlgorithmMode, int, double, double primal_error,
                             double dual_error, double, double, double, double, double, int,
                             const Ipopt::IpoptData *,
                             Ipopt::IpoptCalculatedQuantities *) override {
    errors.push_back(std::max(primal_error, dual_error));
    return true;
  }

  void finalize_solution(Ipopt::SolverReturn, int, const double *, const double *, const double *,
                         int, const double *, const double *, double value,
                         const Ipopt::IpoptData *, Ipopt::IpoptCalculatedQuantities *) override {
    least_effort = value;
  }
};

static Curve solve(const char *name, const char *approximation) {
  const Ipopt::SmartPtr<Ipopt::IpoptApplication> ipopt = IpoptApplicationFactory();
  ipopt->Options()->SetStringValue("hessian_approximation", approximation);
  ipopt->Options()->SetStringValue("mu_strategy", "adaptive"); // The same for both runs.
  ipopt->Options()->SetIntegerValue("acceptable_iter", 0); // Settle for nothing but the tolerance.
  ipopt->Options()->SetIntegerValue("print_level", 0);
  ipopt->Options()->SetStringValue("sb", "yes"); // No banner.
  const Ipopt::SmartPtr<SwingUp> problem = new SwingUp;
  if (ipopt->Initialize() != Ipopt::Solve_Succeeded ||
      ipopt->OptimizeTNLP(GetRawPtr(problem)) != Ipopt::Solve_Succeeded)
    throw std::runtime_error(std::string("Ipopt found no optimum with ") + name);
  std::printf("%s: effort %.5f after %zu iterations\n", name, problem->least_effort,
              problem->errors.size() - 1);
  return {name, problem->errors};
}

int main() try {
  plot("convergence.svg", {solve("Exact Hessian", "exact"), solve("L-BFGS", "limited-memory")});
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
