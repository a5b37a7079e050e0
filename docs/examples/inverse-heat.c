// Finds how well each cell of a plate conducts heat, from how a known temperature has spread. The
// program checks the parallel gradient against that of a serial solver, and then descends.

enum { SIDE = 48, STEPS = 30, DESCENTS = 40 };

#include "heat-plate.h"
#include <stdio.h>

extern int ad_const, ad_dup;
void __autodiff(void *, ...);

static double truth(int row, int col) {
  return 0.1 + 0.08 * exp(-(pow(row - 20, 2) + pow(col - 28, 2)) / 80);
}

static void solve_serially(const double *k, double *end) {
  double other[(SIDE + 2) * SIDE] = {0};
  for (int step = 0; step <= STEPS; ++step) {
    double *to = (STEPS - step) % 2 ? other : end, *from = to == end ? other : end;
    for (int row = 1; row <= SIDE; ++row)
      for (int col = 1; col < SIDE - 1; ++col)
        to[row * SIDE + col] = step ? next(from, k, row * SIDE + col) : start(row, col);
  }
}

static double serial_misfit(const double *k, const double *seen) {
  double u[(SIDE + 2) * SIDE] = {0}, sum = 0;
  solve_serially(k, u);
  for (int at = 0; at < (SIDE + 2) * SIDE; ++at)
    sum += (u[at] - seen[at]) * (u[at] - seen[at]);
  return sum;
}

static double over_ranks(double value, MPI_Op op) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, op, MPI_COMM_WORLD);
  return value;
}

int main(void) {
  int level;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
  const struct Part part = own_part();
  const int offset = part.first * SIDE, end = (part.rows + 1) * SIDE;

  // The plate is small, so each rank makes all of the data and uses its own rows.
  double *k = new_field(SIDE), *seen = new_field(SIDE), *serial = new_field(SIDE);
  for (int at = 0; at < (SIDE + 2) * SIDE; ++at)
    k[at] = truth(at / SIDE, at % SIDE);
  solve_serially(k, seen);
  for (int at = 0; at < (SIDE + 2) * SIDE; ++at)
    k[at] = 0.1;
  __autodiff((void *)serial_misfit, ad_dup, k, serial, ad_const, seen);

  double error = 0, largest = 0;
  const double before = over_ranks(misfit(k + offset, seen + offset, &part), MPI_SUM);
  for (int descent = 0; descent < DESCENTS; ++descent) {
    double *gradient = new_field(part.rows);
    __autodiff((void *)misfit, ad_dup, k + offset, gradient, ad_const, seen + offset, ad_const,
               &part);
    for (int at = SIDE; at < end; ++at) {
      if (descent == 0) {
        error = fmax(error, fabs(gradient[at] - serial[offset + at]));
        largest = fmax(largest, fabs(serial[offset + at]));
      }
      k[offset + at] -= 0.04 * gradient[at];
    }
    free(gradient);
  }
  error = over_ranks(error, MPI_MAX) / over_ranks(largest, MPI_MAX);
  const double after = over_ranks(misfit(k + offset, seen + offset, &part), MPI_SUM);
  if (part.first == 0) {
    printf("the gradient %s the serial one to 1e-12\n", error <= 1e-12 ? "matches" : "misses");
    printf("the misfit falls from %.2g to %.2g\n", before, after);
  }
  free(k), free(seen), free(serial);
  MPI_Finalize();
  return !(error <= 1e-12);
}
