// What only the running program can tell stops it, with the reason.
// REQUIRES: mpich
// RUN: %clang -O1 %s %mpich -o %t
// RUN: for case in 0 1 2 3; do not %on_mpich 1 %t $case 2>&1; done | FileCheck %s
#include <mpi.h>

extern int ad_const;
void __fwddiff(void *, ...);

static void pass(double *x, MPI_Datatype type, int count) {
  MPI_Sendrecv(x, count, type, 0, 0, x + 1, count, type, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

// CHECK: ADPass: a message of bytes
static void bytes(double *x) { pass(x, MPI_UINT8_T, sizeof *x); }

// CHECK: ADPass: only MPI_SUM, MPI_MIN and MPI_MAX
static void product(double *x) { MPI_Allreduce(x, x + 1, 1, MPI_DOUBLE, MPI_PROD, MPI_COMM_SELF); }

// CHECK: ADPass: MPI_Irecv with MPI_ANY_TAG
static void any_tag(double *x) {
  MPI_Request request;
  MPI_Irecv(x, 1, MPI_DOUBLE, 0, MPI_ANY_TAG, MPI_COMM_SELF, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// CHECK: ADPass: a message of numbers has had one end under a request and the other outside
static void whole(double *x) { pass(x, MPI_DOUBLE, 1); }
static void half(double *x, MPI_Request *request) {
  MPI_Isend(x, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, request);
}

int main(int count, char **arguments) {
  MPI_Init(&count, &arguments);
  double x[2] = {1, 2}, dx[2] = {3, 4}, outside;
  MPI_Request request;
  switch (*arguments[1]) {
  case '0':
    __fwddiff((void *)bytes, x, dx);
    break;
  case '1':
    __fwddiff((void *)product, x, dx);
    break;
  case '2':
    __fwddiff((void *)any_tag, x, dx);
    break;
  default:
    __fwddiff((void *)half, x + 1, dx + 1, ad_const, &request);
    MPI_Recv(&outside, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    __fwddiff((void *)whole, x, dx);
  }
  return MPI_Finalize();
}
