// A matrix goes into a cudaMallocPitch allocation, and a window of it comes back by cudaMemcpy2D.
//
// RUN: %check %s
#include "check.cuh"

constexpr int Rows = 9, WindowRows = 5, WindowColumns = 7;

void pipeline(const double *x, double *y, int n) {
  const size_t row_bytes = n * sizeof(double), window_bytes = WindowColumns * sizeof(double);
  double *device, window[WindowRows][WindowColumns];
  size_t pitch;
  cudaMallocPitch(&device, &pitch, row_bytes, Rows);
  cudaMemcpy2D(device, pitch, x, row_bytes, row_bytes, Rows, cudaMemcpyHostToDevice);
  const double *corner =
      reinterpret_cast<double *>(reinterpret_cast<char *>(device) + 2 * pitch) + 3;
  cudaMemcpy2D(window, window_bytes, corner, pitch, window_bytes, WindowRows,
               cudaMemcpyDeviceToHost);
  cudaFree(device);
  for (int r = 0; r < WindowRows; ++r)
    for (int c = 0; c < WindowColumns; ++c)
      y[r * WindowColumns + c] = window[r][c] * window[r][0] * x[c];
}

int main() { return check_host<pipeline>(13, Rows * 13, WindowRows * WindowColumns); }
