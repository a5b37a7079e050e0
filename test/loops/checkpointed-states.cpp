// Whatever a loop keeps its state in, a replay finds it as it was. With no budget at all, every
// trip is a stretch and there are four checkpoints.
//
// RUN: %check %s -O0 -mllvm -adpass-memory-budget=0
// RUN: %check %s -O2 -mllvm -adpass-memory-budget=0 -mllvm -adpass-inline=0 -DONLY_REVERSE
// RUN: %check %s -O2 -mllvm -adpass-memory-budget=2K -DONLY_REVERSE -fsanitize=address
#include "check.h"
#include <vector>

using Vector = std::vector<double>;

static double scalars(const double *x, int) {
  double angle = x[0], speed = x[1];
  // The number of trips depends on the data, but not on small changes of them.
  for (double time = 0; time < floor(4 * x[2]); time += 0.05) {
    speed -= 0.05 * x[2] * sin(angle);
    angle += 0.05 * speed;
  }
  return angle * speed;
}

static double swapped_buffers(const double *x, int n) {
  Vector u(x, x + n), v(u), weights(n);
  std::vector<int> partner(n);
  for (int i = 0; i < n; ++i)
    partner[i] = (i + 2) % n, weights[i] = 0.1 * i;
  for (int step = 0; step < 40; ++step) {
    for (int i = 0; i < n; ++i)
      v[i] = sin(u[i]) + weights[i] * cos(u[partner[i]]);
    u.swap(v);
    partner[step % n] = (partner[step % n] + 1) % n;
  }
  // The loop's inputs are overwritten, and then freed.
  for (int i = 0; i < n; ++i)
    weights[i] = -1, u[i] *= u[i];
  return u[0] * weights[1] + u[n - 1];
}

static Vector advanced(const Vector &u) {
  Vector slope(u.size()), next(u.size());
  for (size_t i = 0; i < u.size(); ++i)
    slope[i] = u[(i + 1) % u.size()] - u[i] * u[i];
  for (size_t i = 0; i < u.size(); ++i)
    next[i] = u[i] + 0.05 * slope[i];
  return next;
}

static double new_vector_each_trip(const double *x, int n) {
  Vector u(x, x + n), history;
  for (int step = 0; step < 45; ++step) {
    u = advanced(u);
    if (step % 3 == 0)
      history.push_back(u[0] * u[1]);
  }
  double sum = u[2];
  for (const double each : history)
    sum += each * each;
  return sum;
}

struct Body {
  double place, *mass;
  int hits;
};
static double field[3];

static double depth(const Body *body, int level) {
  double scratch[2] = {body->place, *body->mass};
  if (!level)
    return sin(scratch[body->hits % 2]);
  const Body lower{scratch[0] * 0.9, &scratch[1], body->hits + 1};
  return depth(&lower, level - 1) * cos(scratch[0]);
}

static double globals_and_recursion(const double *x, int n) {
  double masses[] = {x[1], x[2]};
  Body bodies[] = {{x[0], &masses[0], 0}, {x[n - 1], &masses[1], 1}};
  field[0] = field[1] = field[2] = x[0];
  for (int step = 0; step < 35; ++step) {
    field[step % 3] += 0.1 * depth(&bodies[step % 2], step % 4);
    bodies[0].place += 0.1 * field[(step + 1) % 3] * *bodies[1].mass;
    const Body first = bodies[0];
    bodies[0] = bodies[1], bodies[1] = first;
    bodies[step % 2].hits += step;
  }
  return bodies[0].place * field[2];
}

static double loops_in_loops(const double *x, int n) {
  double sum = 0;
  for (int run = 0; run < n; ++run) {
    double y = x[run];
    for (int step = 0; step < 30 * run + 1; ++step)
      y += 0.02 * sin(y * x[0]);
    sum = 0.5 * sum + y * y;
  }
  for (int step = 0; step < 40; ++step)
    sum -= 0.01 * sum * sum;
  return sum;
}

// The same bytes hold a number and a pointer in turn.
static double tagged(const double *x, int n) {
  struct Cell {
    bool indirect;
    union {
      double number;
      const double *address;
    };
  } cells[2] = {{false, {x[0]}}, {false, {x[1]}}};
  double y = x[2];
  for (int step = 0; step < 40; ++step) {
    const Cell old = cells[step % 2];
    y += 0.1 * sin(y * (old.indirect ? *old.address : old.number));
    Cell &cell = cells[step % 2];
    if ((cell.indirect = step % 3 == 0))
      cell.address = &x[step % n];
    else
      cell.number = y;
  }
  return y;
}

// A callee's variables lead to the block that it hands on.
static double *renewed(double *old, int level) {
  double *blocks[2] = {old, new double[1]};
  *blocks[1] = sin(*blocks[0]) + 0.3;
  delete[] blocks[0];
  return level ? renewed(blocks[1 + level / 9], level - 1) : blocks[1 + level / 9];
}

static double handed_on(const double *x, int) {
  double *y = new double[1]{x[0] * x[1]};
  for (int step = 0; step < 35; ++step)
    *(y = renewed(y, step % 2)) *= x[2];
  const double result = *y;
  delete[] y;
  return result;
}

int main() {
  const double x[] = {0.3, 0.7, 0.9, 0.4, 0.55};
  return CHECK(scalars, x) | CHECK(swapped_buffers, x) | CHECK(new_vector_each_trip, x) |
         CHECK(globals_and_recursion, x) | CHECK(loops_in_loops, x) | CHECK(tagged, x) |
         CHECK(handed_on, x);
}
