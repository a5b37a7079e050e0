// Every thread reads one gain, so the gain's gradient is a sum over the whole grid. Each thread
// asks only for its own derivative; ADPass makes the sum free of races.
//
//   clang++ -O2 -fpass-plugin=libADPass.so --cuda-gpu-arch=sm_90 shared-scalar.cu -lcudart
#include <cstdio>
#include <cstdlib>

extern __device__ int ad_const, ad_dup;
template <class... Args> __device__ void __autodiff(void *, Args...);

constexpr int Samples = 4000, BlockSize = 256;

// This sample's share of the loss: the energy of the amplified signal.
__device__ float energy(const float *gain, float sample) {
  const float amplified = *gain * sample;
  return amplified * amplified;
}

__global__ void energy_gradient(const float *gain, float *gain_gradient, const float *signal) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < Samples)
    __autodiff((void *)energy, ad_dup, gain, gain_gradient, ad_const, signal[i]);
}

static void require(cudaError_t status) {
  if (status == cudaSuccess)
    return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

static float *upload(const float *values, int count) {
  float *device;
  require(cudaMalloc(&device, count * sizeof(float)));
  require(cudaMemcpy(device, values, count * sizeof(float), cudaMemcpyHostToDevice));
  return device;
}

int main() {
  // Small whole numbers add exactly in any order, so even one lost update would show.
  const float gain = 1.5f;
  float signal[Samples], gradient = 0, expected = 0;
  for (int i = 0; i < Samples; ++i) {
    signal[i] = 1 + i % 10;
    expected += 2 * gain * signal[i] * signal[i];
  }

  float *device_gain = upload(&gain, 1), *device_gradient = upload(&gradient, 1);
  float *device_signal = upload(signal, Samples);
  const int blocks = (Samples + BlockSize - 1) / BlockSize;
  energy_gradient<<<blocks, BlockSize>>>(device_gain, device_gradient, device_signal);
  require(cudaGetLastError());
  require(cudaMemcpy(&gradient, device_gradient, sizeof gradient, cudaMemcpyDeviceToHost));
  require(cudaFree(device_signal));
  require(cudaFree(device_gradient));
  require(cudaFree(device_gain));

  std::printf("d energy / d gain over %d threads: %.1f (closed form: %.1f)\n", Samples, gradient,
              expected);
  return gradient != expected;
}
