// Nonlinear diffusion on a periodic 2-D grid: five threads, often of different blocks, read a cell.
//
// RUN: %check %s
#include "check.cuh"

__device__ double flux(double here, double there) {
  const double mean = 0.5 * (here + there);
  return mean * mean * mean * (there - here);
}

__device__ void body(const double *x, double *y, int n) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x,
            row = blockIdx.y * blockDim.y + threadIdx.y;
  if (col >= n || row >= n)
    return;
  auto at = [=](int r, int c) { return x[(r + n) % n * n + (c + n) % n]; };
  const double u = at(row, col);
  const double across = flux(u, at(row, col - 1)) + flux(u, at(row, col + 1));
  const double along = flux(u, at(row - 1, col)) + flux(u, at(row + 1, col));
  y[row * n + col] = u + 0.1 * (across + along);
}

int main() { return check_device<body>(dim3(4, 13), dim3(32, 8), 100, 100 * 100, 100 * 100); }
