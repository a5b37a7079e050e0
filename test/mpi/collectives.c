// REQUIRES: openmpi, mpich
// RUN: %clang -O3 %s %openmpi -lm -o %t && %on_openmpi 1 %t && %on_openmpi 3 %t
// RUN: %clang -O0 %s %mpich -lm -o %t && %on_mpich 2 %t
// RUN: %clang -O1 -DSINGLE %s %openmpi -lm -o %t && %on_openmpi 2 %t
#ifdef SINGLE
#define CHECK_STEP 1e-2
#define CHECK_TOLERANCE 1e-3
typedef float Real;
#define TYPE MPI_FLOAT
#else
typedef double Real;
#define TYPE MPI_DOUBLE
#endif
#include "Inputs/ranks.h"

enum Which { BCAST, REDUCE, ALLREDUCE, GATHER, SCATTER, ALLGATHER, ALLTOALL, REDUCE_SCATTER };
static int which, in_place;
static MPI_Op op;

static double f(const double *x, int n) {
  double w[2 * INPUTS];
  Real a[INPUTS], b[INPUTS];
  fill(w, 2 * n, x);
  for (int i = 0; i < n; ++i)
    a[i] = (Real)w[i], b[i] = (Real)w[n + i];
  const int root = ranks - 1, at_root = rank == root;
  const void *from = in_place ? MPI_IN_PLACE : a, *rooted = at_root ? from : a;
  MPI_Comm comm = MPI_COMM_WORLD;
  if (which == BCAST)
    MPI_Bcast(b, 3, TYPE, root, comm);
  else if (which == REDUCE)
    MPI_Reduce(rooted, at_root ? b : NULL, 5, TYPE, op, root, comm);
  else if (which == ALLREDUCE)
    MPI_Allreduce(from, b, 5, TYPE, op, comm);
  else if (which == GATHER)
    MPI_Gather(rooted, 2, TYPE, b, 2, at_root ? TYPE : MPI_DATATYPE_NULL, root, comm);
  else if (which == SCATTER)
    MPI_Scatter(at_root ? a : NULL, 2, TYPE, in_place && at_root ? MPI_IN_PLACE : b, 2, TYPE, root,
                comm);
  else if (which == ALLGATHER)
    MPI_Allgather(from, in_place ? 0 : 2, in_place ? MPI_DATATYPE_NULL : TYPE, b, 2, TYPE, comm);
  else if (which == ALLTOALL)
    MPI_Alltoall(from, 2, TYPE, b, 2, TYPE, comm);
  else
    MPI_Reduce_scatter_block(a, b, 2, TYPE, op, comm);
  for (int i = 0; i < n; ++i)
    w[i] = a[i], w[n + i] = b[i];
  return weigh(w, 2 * n);
}

int main(void) {
  start();
  const MPI_Op ops[] = {MPI_SUM, MPI_MIN, MPI_MAX};
  for (which = BCAST; which <= REDUCE_SCATTER; ++which)
    for (in_place = 0; in_place < 2; ++in_place)
      for (int i = 0; i < (which == REDUCE || which == ALLREDUCE ? 3 : 1); ++i) {
        op = ops[i];
        CHECK_RANKS(f);
      }
  return finish();
}
