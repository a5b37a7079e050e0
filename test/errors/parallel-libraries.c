// What OpenMP, MPI and BLAS can do beyond their rules is refused by name.
// REQUIRES: blas, openmp, openmpi
// RUN: %refuse %s -fopenmp %blas %openmpi -Wno-unused-command-line-argument
#include <cblas.h>
#include <mpi.h>

void __autodiff(void *, ...);
void __fwddiff(void *, ...);

void task(double *x) {
// CHECK: [[#@LINE+1]]:{{.*}} error: ADPass: an OpenMP task can't be differentiated
#pragma omp task
  x[0] *= x[1];
}

void league(double *x) {
// CHECK: [[#@LINE+1]]:{{.*}} error: ADPass: OpenMP's offloading or 'teams' can't be
#pragma omp teams
  x[0] *= x[1];
}

void scan(double *x) {
  // CHECK: [[#@LINE+1]]:{{.*}} error: ADPass: {{.*}} 'MPI_Scan', for which no derivative is known
  MPI_Scan(x, x + 1, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

void in_region(double *x) {
#pragma omp parallel
#pragma omp master
  // CHECK: [[#@LINE+1]]:{{.*}} error: ADPass: MPI can't be differentiated inside an OpenMP
  MPI_Bcast(x, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

void symmetric(double *x) {
  // CHECK: [[#@LINE+1]]:{{.*}} error: ADPass: {{.*}} 'cblas_dsymv', for which no derivative is
  cblas_dsymv(CblasRowMajor, CblasUpper, 1, 1, x, 1, x + 1, 1, 0, x + 2, 1);
}

// CHECK: error: ADPass: a derivative that uses MPI can't be differentiated
void broadcast(double *x) { MPI_Bcast(x, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD); }
static void inner(double *x, double *dx) { __autodiff((void *)broadcast, x, dx); }

void requests(double *x, double *dx) {
  __autodiff((void *)task, x, dx);
  __autodiff((void *)league, x, dx);
  __autodiff((void *)scan, x, dx);
  __autodiff((void *)in_region, x, dx);
  __autodiff((void *)symmetric, x, dx);
  __fwddiff((void *)inner, x, x + 4, dx, dx + 4);
}
