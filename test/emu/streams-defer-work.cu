// Stream work runs only when something waits for it, so a missing wait reads stale data.
// REQUIRES: cuda
// RUN: %emu -O1 %s -o %t && env ADPASS_EMU_LEAKS=1 %t && env ADPASS_EMU_SEED=2 %t
#include <cassert>

struct Step {
  char unused;
  alignas(32) int amount;
};

__constant__ int scale;

__global__ void add(const int *from, int *to, Step step) { *to = *from + scale * step.amount; }

static cudaMemoryType type_of(const void *pointer) {
  cudaPointerAttributes attributes;
  assert(cudaPointerGetAttributes(&attributes, pointer) == cudaSuccess);
  return attributes.type;
}

int main() {
  int *device, *pinned, *managed, ten = 10;
  cudaStream_t producer, consumer;
  cudaEvent_t produced;
  cudaStreamCreate(&producer);
  cudaStreamCreateWithFlags(&consumer, cudaStreamNonBlocking);
  cudaEventCreate(&produced);
  cudaMallocAsync(&device, sizeof(int), producer);
  cudaHostAlloc(&pinned, sizeof(int), cudaHostAllocDefault);
  cudaMallocManaged(&managed, sizeof(int));
  assert(type_of(device) == cudaMemoryTypeDevice && type_of(pinned) == cudaMemoryTypeHost);
  assert(type_of(managed) == cudaMemoryTypeManaged && type_of(&ten) == cudaMemoryTypeUnregistered);
  cudaMemcpyToSymbol(scale, &ten, sizeof ten);
  cudaMemset(device, 0, sizeof(int));
  cudaDeviceSynchronize();

  add<<<1, 1, 0, producer>>>(device, device, {0, 4});
  cudaEventRecord(produced, producer);
  add<<<1, 1, 0, consumer>>>(device, managed, {0, 0});
  cudaStreamSynchronize(consumer);
  assert(*managed == 0);

  *pinned = 0;
  cudaStreamWaitEvent(consumer, produced);
  cudaMemcpyAsync(pinned, device, sizeof(int), cudaMemcpyDefault, consumer);
  cudaLaunchHostFunc(consumer, [](void *value) { *static_cast<int *>(value) += 2; }, pinned);
  assert(*pinned == 0 && cudaStreamQuery(consumer) == cudaErrorNotReady);
  cudaStreamSynchronize(consumer);
  assert(*pinned == 42);

  // The default stream waits for a blocking stream, even one that has been destroyed.
  add<<<1, 1, 0, producer>>>(device, device, {0, 1});
  cudaStreamDestroy(producer);
  cudaMemcpy(&ten, device, sizeof ten, cudaMemcpyDeviceToHost);
  assert(ten == 50 && cudaGetLastError() == cudaSuccess);

  assert(cudaMemcpy(pinned, device, 8, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
  assert(cudaStreamSynchronize(producer) == cudaErrorInvalidResourceHandle);
  add<<<1, 1025>>>(device, device, {});
  assert(cudaGetLastError() == cudaErrorInvalidConfiguration);
  assert(!cudaGetLastError());
  cudaFreeHost(pinned);
  cudaFree(managed);
  cudaFreeAsync(device, consumer);
}
