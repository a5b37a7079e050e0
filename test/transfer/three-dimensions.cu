// A volume goes into a cudaMalloc3D allocation, is moved and partly wiped, and a window comes back.
//
// RUN: %check %s -DNESTED
// RUN: %check %s -fgpu-default-stream=per-thread
#include "check.cuh"

constexpr int Width = 5, Rows = 4, Slices = 3, Window = 2;
constexpr size_t Item = sizeof(double);

static cudaPitchedPtr packed(const double *data, size_t width, size_t rows) {
  return make_cudaPitchedPtr(const_cast<double *>(data), width * Item, width, rows);
}

template <bool async> void pipeline(const double *x, double *y, int n) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  const cudaExtent whole = make_cudaExtent(n * Item, Rows, Slices);
  cudaPitchedPtr first, second;
  cudaMalloc3D(&first, whole);
  cudaMalloc3D(&second, make_cudaExtent(n * Item, Rows + 1, Slices));

  cudaMemcpy3DParms up = {};
  up.srcPtr = packed(x, n, Rows);
  up.dstPtr = first;
  up.extent = whole;
  up.kind = cudaMemcpyHostToDevice;
  async ? cudaMemcpy3DAsync(&up, stream) : cudaMemcpy3D(&up);

  // The slices of the two allocations are different distances apart.
  cudaMemcpy3DPeerParms across = {};
  across.srcPtr = first;
  across.dstPtr = second;
  across.dstPos = make_cudaPos(0, 1, 0);
  across.extent = whole;
  async ? cudaMemcpy3DPeerAsync(&across, stream) : cudaMemcpy3DPeer(&across);

  const cudaExtent corner = make_cudaExtent(2 * Item, 3, 2);
  async ? cudaMemset3DAsync(second, 0, corner, stream) : cudaMemset3D(second, 0, corner);

  double window[Window * Window * Window];
  cudaMemcpy3DParms down = {};
  down.srcPtr = second;
  down.srcPos = make_cudaPos(Item, 2, 1);
  down.dstPtr = packed(window, Window, Window);
  down.extent = make_cudaExtent(Window * Item, Window, Window);
  down.kind = cudaMemcpyDefault;
  async ? cudaMemcpy3DAsync(&down, stream) : cudaMemcpy3D(&down);
  cudaStreamSynchronize(stream);
  cudaStreamDestroy(stream);
  cudaFree(first.ptr);
  cudaFree(second.ptr);
  for (int i = 0; i < Window * Window * Window; ++i)
    y[i] = (window[i] + x[i]) * window[7];
}

int main() {
  constexpr int Inputs = Width * Rows * Slices, Outputs = Window * Window * Window;
  return check_host<pipeline<false>>(Width, Inputs, Outputs) ||
         check_host<pipeline<true>>(Width, Inputs, Outputs);
}
