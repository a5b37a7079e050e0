// Heat spreading through a square plate of SIDE cells a side, for STEPS steps. Each MPI rank has
// some rows of it, with a halo row above and below, and OpenMP threads share those.
#pragma once
#include <math.h>
#include <mpi.h>
#include <stdlib.h>

struct Part {
  int first, rows; // Of the whole plate.
  int above, below;
};

static struct Part own_part(void) {
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int first = SIDE * rank / ranks;
  return (struct Part){first, SIDE * (rank + 1) / ranks - first, rank ? rank - 1 : MPI_PROC_NULL,
                       rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL};
}

static double start(int row, int col) { return sin(0.5 * row) * sin(0.4 * col); }

static double *new_field(int rows) { return calloc((size_t)(rows + 2) * SIDE, sizeof(double)); }

static void exchange_halos(double *u, struct Part p) {
  MPI_Request requests[4];
  MPI_Irecv(u, SIDE, MPI_DOUBLE, p.above, 0, MPI_COMM_WORLD, requests);
  MPI_Irecv(u + (p.rows + 1) * SIDE, SIDE, MPI_DOUBLE, p.below, 1, MPI_COMM_WORLD, requests + 1);
  MPI_Isend(u + SIDE, SIDE, MPI_DOUBLE, p.above, 1, MPI_COMM_WORLD, requests + 2);
  MPI_Isend(u + p.rows * SIDE, SIDE, MPI_DOUBLE, p.below, 0, MPI_COMM_WORLD, requests + 3);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static double next(const double *u, const double *k, int at) {
  return u[at] + k[at] * (u[at - 1] + u[at + 1] + u[at - SIDE] + u[at + SIDE] - 4 * u[at]);
}

// Returns the temperature at the end. The edges of the plate stay at zero.
static double *solve(const double *k, struct Part p) {
  double *u = new_field(p.rows), *v = new_field(p.rows);
  for (int row = 1; row <= p.rows; ++row)
    for (int col = 1; col < SIDE - 1; ++col)
      u[row * SIDE + col] = start(p.first + row, col);
  for (int step = 0; step < STEPS; ++step) {
    exchange_halos(u, p);
#pragma omp parallel for
    for (int row = 1; row <= p.rows; ++row)
      for (int col = 1; col < SIDE - 1; ++col)
        v[row * SIDE + col] = next(u, k, row * SIDE + col);
    double *old = u;
    u = v, v = old;
  }
  free(v);
  return u;
}

// This rank's share of the misfit. Its gradient takes in the shares of all the ranks.
static double misfit(const double *k, const double *seen, const struct Part *p) {
  double *u = solve(k, *p), sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int at = SIDE; at < (p->rows + 1) * SIDE; ++at)
    sum += (u[at] - seen[at]) * (u[at] - seen[at]);
  free(u);
  return sum;
}
