// A symbol's address is an ordinary device pointer, the driver knows each allocation's range, and
// barriers that are not aligned pair up from different places in one warp.
// REQUIRES: cuda
// RUN: %emu -O1 %s -lcuda -o %t && %t

#include <cassert>
#include <cuda.h>

__constant__ float table[2] = {1, 2};

extern "C" __device__ bool barrierOr(int, bool) asm("llvm.nvvm.barrier.cta.red.or.all");

__device__ __noinline__ bool anyOdd(bool vote) {
  __barrier_sync(0);
  return barrierOr(0, vote);
}

__global__ void read(const float *from, float *to) {
  unsigned bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  if (threadIdx.x % 2) {
    anyOdd(true);
    return;
  }
  __barrier_sync(0);
  if (barrierOr(0, false) && threadIdx.x == 0)
    *to = from[0] + __ldg(from + 1) + bytes;
}

int main() {
  size_t before, after, total;
  float *symbol, *sum, value = 4;
  cudaMemGetInfo(&before, &total);
  cudaMalloc(&sum, 8);
  cudaMemGetInfo(&after, &total);
  assert(after < before);

  cudaGetSymbolAddress((void **)&symbol, table);
  cudaPointerAttributes attributes;
  cudaPointerGetAttributes(&attributes, symbol + 1);
  assert(attributes.type == cudaMemoryTypeDevice);
  cudaMemcpy(symbol + 1, &value, sizeof value, cudaMemcpyDefault);
  read<<<1, 32, 16>>>(symbol, sum);
  cudaMemcpy(&value, sum, sizeof value, cudaMemcpyDeviceToHost);
  assert(value == 21);

  decltype(&cuMemGetAddressRange) range;
  cudaGetDriverEntryPointByVersion("cuMemGetAddressRange", (void **)&range, 12000, 0);
  CUdeviceptr start;
  size_t bytes;
  for (float *each : {symbol, sum})
    assert(!range(&start, &bytes, CUdeviceptr(each + 1)) && start == CUdeviceptr(each) &&
           bytes == 8);
  assert(range(&start, &bytes, CUdeviceptr(&value)) == CUDA_ERROR_NOT_FOUND);
  return cudaGetLastError();
}
