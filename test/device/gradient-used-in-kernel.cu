// A kernel goes on to use the shadows of its requests: as the input or the seed of another, after
// a barrier, in any address space, or as a struct that is only assigned.
//
// RUN: %check %s
#include "check.cuh"

__device__ double square(const double *x) { return *x * *x; }
__device__ void triple(const double *x, double *y) { *y = 3 * *x; }
__device__ void add_slope(const double *x, double *dx) { __autodiff<void>((void *)square, x, dx); }

__global__ void chained(double *cells) {
  add_slope(cells, cells + 1);
  add_slope(cells + 1, cells + 2);
}

__global__ void chained_in_loop(double *cells, int n) {
  for (int k = 0; k < n; ++k)
    __autodiff<void>((void *)square, cells + k, cells + k + 1);
}

__global__ void seeds_next_request(double *x, double *dx, double *y, double *dy) {
  triple(x, y);
  __autodiff<void>((void *)square, y, dy);
  __autodiff<void>((void *)triple, x, dx, y, dy);
}

__global__ void descends(double *x, double *dx, int steps) {
  for (int step = 0; step < steps; ++step) {
    __autodiff<void>((void *)square, x, dx);
    __syncthreads();
    if (threadIdx.x == 0) {
      *x -= 1e-3 * *dx;
      *dx = 0;
    }
    __syncthreads();
  }
}

__global__ void overwrites(double *x, double *dx) {
  __autodiff<void>((void *)square, x, dx);
  *dx = 5;
}

__device__ unsigned finished;

__global__ void last_thread_reads(double *x, double *dx, double *total) {
  __autodiff<void>((void *)square, x, dx);
  __threadfence();
  if (atomicAdd(&finished, 1) == gridDim.x * blockDim.x - 1)
    *total = *(volatile double *)dx;
}

__global__ void any_address_space(double *x, double *global, double *total) {
  __shared__ double shared[60];
  const int i = threadIdx.x;
  double local = shared[i] = 0;
  __autodiff<void>((void *)square, x, i % 3 == 0 ? &local : i % 3 == 1 ? shared + i : global);
  atomicAdd(total, local + shared[i]);
}

struct Point {
  double x, y;
};

__device__ void assign(Point *to, const Point *from) { *to = *from; }

__global__ void assigns(Point *from, Point *gradient, Point *to, Point *seed) {
  __autodiff<void>((void *)assign, to, seed, from, gradient);
}

int main() {
  constexpr int count = 8;
  double *cells;
  check::require(cudaMallocManaged(&cells, count * sizeof(double)));
  int failures = 0;
  auto reset = [&] {
    for (int i = 0; i < count; ++i)
      cells[i] = i == 0 ? 3 : 0;
  };
  auto expect = [&](const char *what, int index, double want) {
    check::require(cudaGetLastError());
    check::require(cudaDeviceSynchronize());
    failures += check::differs(what, index, cells[index], want);
  };

  reset();
  chained<<<1, 1>>>(cells);
  expect("chained", 2, 12);

  reset();
  chained_in_loop<<<1, 1>>>(cells, 4);
  expect("chained in a loop", 4, 48);

  reset();
  seeds_next_request<<<1, 1>>>(cells, cells + 1, cells + 2, cells + 3);
  expect("seeded", 1, 54);
  expect("seed is consumed", 3, 0);

  reset();
  descends<<<1, 50>>>(cells, cells + 1, 3);
  expect("descent", 0, 3 * 0.9 * 0.9 * 0.9);

  reset();
  overwrites<<<1, 1>>>(cells, cells + 1);
  expect("overwritten", 1, 5);

  reset();
  last_thread_reads<<<3, 40>>>(cells, cells + 1, cells + 2);
  expect("last thread", 2, 120 * 6);

  reset();
  any_address_space<<<1, 60>>>(cells, cells + 1, cells + 2);
  expect("global", 1, 20 * 6);
  expect("local and shared", 2, 40 * 6);

  reset();
  Point *points = (Point *)cells;
  points[3].y = 7;
  assigns<<<1, 1>>>(points, points + 1, points + 2, points + 3);
  expect("assigned", 3, 7);

  check::require(cudaFree(cells));
  return failures;
}
