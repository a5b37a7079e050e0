// Data goes to the last device and back. Where that is another device, it is out of the reach of
// the first one's kernels and fills.
//
// RUN: %check %s -DNESTED
// RUN: %emu -O1 -fpass-plugin=%plugin -DNESTED %s -o %t
// RUN: env ADPASS_EMU_DEVICES=2 ADPASS_EMU_LEAKS=1 ADPASS_EMU_SEED=1 %t
//
// Without the driver's functions, the derivative asks the runtime where memory is.
// RUN: %emu -O1 -fpass-plugin=%plugin -Wl,--wrap=cuPointerGetAttributes %s -o %t
// RUN: env ADPASS_EMU_DEVICES=2 ADPASS_EMU_LEAKS=1 ADPASS_EMU_SEED=2 %t
#include "check.cuh"

void pipeline(const double *x, double *y, int n) {
  int devices;
  cudaGetDeviceCount(&devices);
  const int peer = devices - 1;
  const size_t bytes = n * sizeof(double);
  double *here, *there;
  cudaSetDevice(peer);
  cudaMalloc(&there, bytes);
  cudaSetDevice(0);
  cudaMalloc(&here, bytes);
  cudaStream_t stream;
  cudaStreamCreate(&stream);

  cudaMemcpy(here, x, bytes, cudaMemcpyHostToDevice);
  cudaMemcpyPeer(there, peer, here, 0, bytes);
  cudaMemcpyPeerAsync(here, 0, there + 2, peer, bytes / 2, stream);
  cudaMemset2DAsync(here + 1, 3 * sizeof(double), 0, sizeof(double), 2, stream);
  cudaMemcpyAsync(y, here, bytes, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);

  cudaStreamDestroy(stream);
  cudaFree(here);
  cudaFree(there);
  for (int i = 0; i < n; ++i)
    y[i] *= y[i] + x[i];
}

int main() { return check_host<pipeline>(8, 8, 8); }
