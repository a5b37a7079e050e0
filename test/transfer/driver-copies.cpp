// The driver's allocations, copies, fills, streams and events, in a program with no CUDA runtime.
//
// REQUIRES: cuda
// RUN: %check_driver %s
// RUN: %check_driver %s -DCUDA_API_PER_THREAD_DEFAULT_STREAM
#include "check.h"
#include <cuda.h>

constexpr int Columns = 4, Rows = 4, Count = Rows * Columns;
constexpr size_t Item = sizeof(double), RowBytes = Columns * Item, Bytes = Count * Item;

static double mix(const double *back, const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += (i + 1) * back[i] * (back[i] + x[i]);
  return sum;
}

static double blocking(const double *x, int n) {
  CUcontext context;
  cuCtxGetCurrent(&context);
  CUdeviceptr first, second;
  cuMemAlloc(&first, n * Item);
  cuMemAllocManaged(&second, n * Item, CU_MEM_ATTACH_GLOBAL);
  cuMemcpyHtoD(first, x, n * Item);
  cuMemcpyDtoD(second, first, n * Item);
  cuMemcpy(second + Item, first + n / 2 * Item, 2 * Item);
  cuMemcpyPeer(first, context, second + Item, context, 3 * Item);
  cuMemcpyDtoD(first + 3 * Item, second + 4 * Item, (n - 4) * Item);
  cuMemsetD8(first + 4 * Item, 0, Item);
  cuMemsetD16(first + 6 * Item, 0x3ff0, Item / 2);
  cuMemsetD32(first + 8 * Item, 0x3ff00000, 2 * Item / 4);
  double back[Count];
  cuMemcpyDtoH(back, first, n * Item);
  cuMemFree(first);
  cuMemFree(second);
  return mix(back, x, n);
}

static double on_two_streams(const double *x, int n) {
  CUstream up, down;
  cuStreamCreate(&up, CU_STREAM_NON_BLOCKING);
  cuStreamCreate(&down, CU_STREAM_NON_BLOCKING);
  CUevent written;
  cuEventCreate(&written, CU_EVENT_DISABLE_TIMING);
  double *pinned;
  cuMemAllocHost(reinterpret_cast<void **>(&pinned), Bytes);
  for (int i = 0; i < n; ++i)
    pinned[i] = x[i] * x[0];
  CUdeviceptr stages[3];
  for (CUdeviceptr &stage : stages)
    cuMemAllocAsync(&stage, Bytes, up);

  cuMemcpyHtoDAsync(stages[0], pinned, Bytes, up);
  cuMemcpyDtoDAsync(stages[1], stages[0], Bytes, up);
  cuMemsetD32Async(stages[1] + Item, 0, Item / 4, up);
  cuEventRecord(written, up);
  cuStreamWaitEvent(down, written, 0);
  cuMemcpyAsync(stages[2], stages[1], Bytes, down);
  cuMemsetD2D16Async(stages[2] + 2 * Item, RowBytes, 0, Item / 2, 2, down);
  cuMemcpyDtoHAsync(pinned, stages[2], Bytes, down);
  for (const CUdeviceptr stage : stages)
    cuMemFreeAsync(stage, down);
  cuStreamSynchronize(down);

  const double result = mix(pinned, x, n);
  cuMemFreeHost(pinned);
  cuEventDestroy(written);
  cuStreamDestroy(up);
  cuStreamDestroy(down);
  return result;
}

static double pitched(const double *x, int n) {
  CUdeviceptr device;
  size_t pitch;
  cuMemAllocPitch(&device, &pitch, RowBytes, Rows, Item);
  CUDA_MEMCPY2D up = {.srcMemoryType = CU_MEMORYTYPE_HOST, .dstMemoryType = CU_MEMORYTYPE_DEVICE};
  up.srcHost = x;
  up.srcPitch = up.WidthInBytes = RowBytes;
  up.dstDevice = device;
  up.dstPitch = pitch;
  up.Height = Rows;
  cuMemcpy2D(&up);
  cuMemsetD2D32(device + pitch + Item, pitch, 0, Item / 4, 2);

  // The rows are read as two slices, without the first column.
  double back[Count] = {};
  CUDA_MEMCPY3D down = {.srcMemoryType = CU_MEMORYTYPE_DEVICE, .dstMemoryType = CU_MEMORYTYPE_HOST};
  down.srcDevice = device;
  down.srcXInBytes = Item;
  down.srcPitch = pitch;
  down.dstHost = back;
  down.dstPitch = RowBytes;
  down.WidthInBytes = RowBytes - Item;
  down.Height = down.srcHeight = down.dstHeight = Rows / 2;
  down.Depth = 2;
  cuMemcpy3DAsync(&down, nullptr);
  cuCtxSynchronize();
  cuMemFree(device);
  return mix(back, x, n);
}

int main() {
  CUcontext context;
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context))
    return 1;
  double x[Count];
  for (int i = 0; i < Count; ++i)
    x[i] = 0.5 + 0.1 * i;
  CHECK(blocking, x);
  CHECK(on_two_streams, x);
  return CHECK(pitched, x);
}
