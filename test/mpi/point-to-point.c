// REQUIRES: openmpi, mpich
// RUN: %clang -O0 %s %openmpi -lm -o %t && %on_openmpi 1 %t && %on_openmpi 4 %t
// RUN: %clang -O2 %s %mpich -lm -o %t && %on_mpich 2 %t
#include "Inputs/ranks.h"
#include <stddef.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
#define NEXT ((rank + 1) % ranks)
#define PREVIOUS ((rank + ranks - 1) % ranks)

// The ends of the chain talk to nobody, and less arrives than there is room for.
static double chain(const double *x, int n) {
  double a[INPUTS], b[INPUTS];
  fill(a, n, x);
  fill(b, n, x);
  int count = rank ? 0 : 3;
  MPI_Recv(&count, 1, MPI_INT, rank ? rank - 1 : MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Recv(b, n, MPI_DOUBLE, rank ? rank - 1 : MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
  for (int i = 0; i < n; ++i)
    a[i] *= b[i];
  MPI_Send(&count, 1, MPI_INT, NEXT ? NEXT : MPI_PROC_NULL, 0, WORLD);
  MPI_Ssend(a, count, MPI_DOUBLE, NEXT ? NEXT : MPI_PROC_NULL, 0, WORLD);
  return weigh(a, n);
}

// These are too large for MPI to buffer, so a reverse that sent before it received would hang.
static double large_ring(const double *x, int n) {
  const int size = 20000;
  double *out = calloc(size, sizeof *out), *in = malloc(size * sizeof *in);
  fill(out + size - n, n, x);
  for (int step = 0; step < 2; ++step) {
    MPI_Sendrecv(out, size, MPI_DOUBLE, NEXT, step, in, size, MPI_DOUBLE, PREVIOUS, MPI_ANY_TAG,
                 WORLD, MPI_STATUS_IGNORE);
    for (int i = size - n; i < size; ++i)
      out[i] *= 1 + in[i];
  }
  const double result = weigh(out + size - n, n);
  free(in), free(out);
  return result;
}

// Receives with one tag end in another order than they began, and their buffers are reused.
static double out_of_order(const double *x, int n) {
  double a[INPUTS], b[INPUTS];
  fill(a, n, x);
  for (int step = 0; step < 2; ++step) {
    MPI_Request requests[8];
    MPI_Status statuses[4];
    for (int i = 0; i < 4; ++i) {
      MPI_Irecv(b + 2 * i, 2, MPI_DOUBLE, i % 2 ? PREVIOUS : MPI_ANY_SOURCE, 7, WORLD,
                requests + i);
      MPI_Isend(a + 2 * i, 2, MPI_DOUBLE, NEXT, 7, WORLD, requests + 4 + i);
    }
    MPI_Wait(requests + 3, MPI_STATUS_IGNORE);
    for (int done = 0; !done;)
      MPI_Test(requests + 2, &done, statuses);
    for (int i = 0, which; i < 2; ++i)
      MPI_Waitany(2, requests, &which, statuses);
    MPI_Waitall(4, requests + 4, statuses);
    for (int i = 0; i < n; ++i)
      a[i] = a[i] * b[i] + b[n - 1 - i];
  }
  return weigh(a, n);
}

// One sender has constants.
static double any_source(const double *x, int n) {
  double a[INPUTS], sum = 0;
  const double constants[2] = {1, 2};
  fill(a, n, x);
  if (rank == 2)
    MPI_Send(constants, 2, MPI_DOUBLE, 0, rank, WORLD);
  else if (rank)
    MPI_Send(a, 2, MPI_DOUBLE, 0, rank, WORLD);
  for (int i = 1; !rank && i < ranks; ++i) {
    MPI_Status status;
    MPI_Recv(a, 2, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    sum += a[0] * a[1] * x[status.MPI_SOURCE];
  }
  MPI_Barrier(WORLD);
  return sum + x[0];
}

struct Particle {
  int id;
  double at[2];
};

// The types and the communicator are freed before the reverse sweep.
static double datatypes(const double *x, int n) {
  double a[INPUTS], b[INPUTS];
  fill(a, n, x);
  fill(b, n, x);
  MPI_Comm comm;
  MPI_Datatype column, particle;
  MPI_Comm_dup(WORLD, &comm);
  MPI_Type_vector(3, 1, 2, MPI_DOUBLE, &column);
  MPI_Type_create_struct(2, (int[]){1, 2}, (MPI_Aint[]){0, offsetof(struct Particle, at)},
                         (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &particle);
  MPI_Type_commit(&column);
  MPI_Type_commit(&particle);
  MPI_Sendrecv(a, 3, MPI_DOUBLE, NEXT, 0, b + 1, 1, column, PREVIOUS, 0, comm, MPI_STATUS_IGNORE);
  struct Particle out[2] = {{1, {b[0], b[1]}}, {2, {b[3], b[5]}}}, in[2];
  MPI_Sendrecv(out, 2, particle, NEXT, 0, in, 2, particle, PREVIOUS, 0, comm, MPI_STATUS_IGNORE);
  MPI_Type_free(&column);
  MPI_Type_free(&particle);
  MPI_Comm_free(&comm);
  return weigh(b, n) + weigh(in[0].at, 2) * weigh(in[1].at, 2) * in[1].id;
}

// One number is sent twice, and a type is freed while a receive still has it.
static double repeated(const double *x, int n) {
  double a[INPUTS], b[3];
  fill(a, n, x);
  MPI_Datatype list, row;
  MPI_Type_indexed(3, (int[]){1, 1, 1}, (int[]){2, 0, 2}, MPI_DOUBLE, &list);
  MPI_Type_commit(&list);
  MPI_Type_contiguous(3, MPI_DOUBLE, &row);
  MPI_Type_commit(&row);
  MPI_Request request;
  MPI_Irecv(b, 1, row, PREVIOUS, 0, WORLD, &request);
  MPI_Type_free(&row);
  MPI_Send(a, 1, list, NEXT, 0, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Type_free(&list);
  return weigh(b, 3) * a[2];
}

int main(void) {
  start();
  CHECK_RANKS(chain);
  CHECK_RANKS(large_ring);
  CHECK_RANKS(out_of_order);
  CHECK_RANKS(any_source);
  CHECK_RANKS(datatypes);
  CHECK_RANKS(repeated);
  return finish();
}
