// The driver's counterparts of the runtime's functions, for programs that link only the driver.
#pragma once

#include "host/Blocks.h"

namespace adpass::runtime {

/// The values of CUpointer_attribute.
enum PointerAttribute : int { ContextOf = 1, MemoryTypeOf = 2, IsManaged = 8, DeviceOf = 9 };

CUDA_API int cudaSetDevice(int);
CUDA_API int cuCtxGetCurrent(void **);
CUDA_API int cuCtxGetDevice(int *);
CUDA_API int cuCtxPushCurrent_v2(void *);
CUDA_API int cuCtxPopCurrent_v2(void **);
CUDA_API int cuCtxSynchronize();
CUDA_API int cuPointerGetAttributes(unsigned Count, PointerAttribute *, void **, const void *);
CUDA_API int cuMemAllocAsync(void **, size_t, void *Stream);
CUDA_API int cuMemFreeAsync(void *, void *Stream);
CUDA_API int cuMemcpyHtoD_v2(void *, const void *, size_t);
CUDA_API int cuMemcpyDtoH_v2(void *, const void *, size_t);
CUDA_API int cuMemcpyAsync(void *, const void *, size_t, void *Stream);
CUDA_API int cuMemsetD8_v2(void *, unsigned char, size_t);
CUDA_API int cuMemsetD8Async(void *, unsigned char, size_t, void *Stream);
CUDA_API int cuMemsetD2D8Async(void *, size_t, unsigned char, size_t, size_t, void *Stream);
CUDA_API int cuStreamSynchronize(void *Stream);
CUDA_API int cuStreamWaitEvent(void *Stream, void *Event, unsigned Flags);
CUDA_API int cuEventCreate(void **Event, unsigned Flags);
CUDA_API int cuEventRecord(void *Event, void *Stream);
CUDA_API int cuEventDestroy_v2(void *Event);
CUDA_API int cuLibraryLoadData(void **Library, const void *Code, void *, void **, unsigned, void *,
                               void **, unsigned);
CUDA_API int cuLibraryGetKernel(void **Kernel, void *Library, const char *Name);
CUDA_API int cuLaunchKernel(const void *Kernel, unsigned, unsigned, unsigned, unsigned, unsigned,
                            unsigned, unsigned Shared, void *Stream, void **Args, void **Extra);

namespace driver {

/// Calls \p Function, or gives the status that stands for its absence.
template <class... Params, class... Args> int call(int (*Function)(Params...), Args... Given) {
  return Function ? Function(Given...) : -1;
}

/// The parameters for rows that cross between the host and the device.
inline Driver2D crossing(void *To, size_t ToPitch, const void *From, size_t FromPitch, size_t Bytes,
                         size_t Rows, int Kind) {
  auto Side = [](const void *Data, size_t Pitch, bool OnDevice) {
    char *Start = static_cast<char *>(const_cast<void *>(Data));
    return Driver2D::Side{0, 0, {OnDevice ? InDevice : InHost, Start, Start, nullptr}, Pitch};
  };
  return {Side(From, FromPitch, Kind == DeviceToHost), Side(To, ToPitch, Kind == HostToDevice),
          Bytes, Rows};
}

#define SAME(Name, Counterpart)                                                                    \
  template <class... Args> int Name(Args... Given) { return call(Counterpart, Given...); }
SAME(cudaDeviceSynchronize, cuCtxSynchronize)
SAME(cudaGetDevice, cuCtxGetDevice)
SAME(cudaMallocAsync, cuMemAllocAsync)
SAME(cudaFreeAsync, cuMemFreeAsync)
SAME(cudaMemset, cuMemsetD8_v2)
SAME(cudaMemsetAsync, cuMemsetD8Async)
SAME(cudaMemset2DAsync, cuMemsetD2D8Async)
SAME(cudaStreamSynchronize, cuStreamSynchronize)
SAME(cudaStreamWaitEvent, cuStreamWaitEvent)
SAME(cudaEventCreateWithFlags, cuEventCreate)
SAME(cudaEventRecord, cuEventRecord)
SAME(cudaEventDestroy, cuEventDestroy_v2)
SAME(cudaLibraryLoadData, cuLibraryLoadData)
SAME(cudaLibraryGetKernel, cuLibraryGetKernel)
#undef SAME

inline int cudaMemcpy(void *To, const void *From, size_t Bytes, int Kind) {
  return call(Kind == HostToDevice ? cuMemcpyHtoD_v2 : cuMemcpyDtoH_v2, To, From, Bytes);
}

inline int cudaMemcpyAsync(void *To, const void *From, size_t Bytes, int, void *Stream) {
  return call(cuMemcpyAsync, To, From, Bytes, Stream);
}

inline int cudaMemcpy2D(void *To, size_t ToPitch, const void *From, size_t FromPitch, size_t Bytes,
                        size_t Rows, int Kind) {
  const Driver2D Parameters = crossing(To, ToPitch, From, FromPitch, Bytes, Rows, Kind);
  return call(cuMemcpy2DUnaligned_v2, &Parameters);
}

inline int cudaMemcpy2DAsync(void *To, size_t ToPitch, const void *From, size_t FromPitch,
                             size_t Bytes, size_t Rows, int Kind, void *Stream) {
  const Driver2D Parameters = crossing(To, ToPitch, From, FromPitch, Bytes, Rows, Kind);
  return call(cuMemcpy2DAsync_v2, &Parameters, Stream);
}

inline int cudaLaunchKernel(const void *Kernel, Dim3 Grid, Dim3 Block, void **Args, size_t Shared,
                            void *Stream) {
  return call(cuLaunchKernel, Kernel, Grid.X, Grid.Y, Grid.Z, Block.X, Block.Y, Block.Z, Shared,
              Stream, Args, nullptr);
}

} // namespace driver

/// Calls a function of the CUDA runtime, or else the driver's counterpart.
#define EITHER(Function, ...) ((Function) ? (Function)(__VA_ARGS__) : driver::Function(__VA_ARGS__))

/// The same, and stops the program if that fails or neither is there.
#define CHECKED_EITHER(Function, ...)                                                              \
  __adpass_check_shadow(0, EITHER(Function, __VA_ARGS__), #Function)

} // namespace adpass::runtime
