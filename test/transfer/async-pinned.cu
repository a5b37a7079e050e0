// cudaMemcpyAsync on two streams between pinned host memory and stream-ordered allocations.
//
// RUN: %check %s
#include "check.cuh"

void pipeline(const double *x, double *y, int n) {
  const int half = n / 2;
  const size_t bytes = half * sizeof(double);
  double *outgoing, *incoming;
  cudaMallocHost(&outgoing, 2 * bytes);
  cudaMallocHost(&incoming, 2 * bytes);
  for (int i = 0; i < n; ++i)
    outgoing[i] = x[i] * x[i];
  cudaStream_t streams[2];
  for (int s = 0; s < 2; ++s) {
    double *device;
    cudaStreamCreate(&streams[s]);
    cudaMallocAsync(&device, bytes, streams[s]);
    cudaMemcpyAsync(device, outgoing + s * half, bytes, cudaMemcpyHostToDevice, streams[s]);
    cudaMemcpyAsync(incoming + (1 - s) * half, device, bytes, cudaMemcpyDeviceToHost, streams[s]);
    cudaFreeAsync(device, streams[s]);
  }
  for (cudaStream_t stream : streams) {
    cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
  }
  for (int i = 0; i < n; ++i)
    y[i] = incoming[i] / (1 + outgoing[i]);
  cudaFreeHost(incoming);
  cudaFreeHost(outgoing);
}

int main() { return check_host<pipeline>(4000, 4000, 4000); }
