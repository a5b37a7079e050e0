// The part of the CUDA runtime that derivatives use, declared here so that no toolkit is needed.
//
// The references are weak. A program that brings its own stand-ins for a few of these functions
// still links, and is served through those that it has.
#pragma once

#include "common/Tape.h"

namespace adpass::runtime {

struct Dim3 {
  unsigned X, Y, Z;
};

enum MemoryType : int { PinnedMemory = 1, DeviceMemory = 2, ManagedMemory = 3 };

struct PointerAttributes {
  int Type, Device;
  uint64_t Rest[31];
};

struct FunctionAttributes {
  size_t Sizes[3];
  int Others[5], MaxDynamicSharedBytes;
  uint64_t Rest[32];
};

constexpr unsigned EventDisableTiming = 2;
constexpr int MaxDynamicShared = 8;

#define CUDA_API extern "C" __attribute__((weak))
CUDA_API int cudaMalloc(void **, size_t);
CUDA_API int cudaFree(void *);
CUDA_API int cudaMallocAsync(void **, size_t, void *Stream);
CUDA_API int cudaFreeAsync(void *, void *Stream);
CUDA_API int cudaMemcpy(void *, const void *, size_t, int Kind);
CUDA_API int cudaMemcpy2D(void *, size_t, const void *, size_t, size_t, size_t, int Kind);
CUDA_API int cudaMemcpy2DAsync(void *, size_t, const void *, size_t, size_t, size_t, int Kind,
                               void *Stream);
CUDA_API int cudaMemset(void *, int, size_t);
CUDA_API int cudaMemsetAsync(void *, int, size_t, void *Stream);
CUDA_API int cudaMemset2DAsync(void *, size_t, int, size_t, size_t, void *Stream);
CUDA_API int cudaMemcpyAsync(void *, const void *, size_t, int Kind, void *Stream);
CUDA_API int cudaPointerGetAttributes(PointerAttributes *, const void *);
CUDA_API int cudaDeviceSynchronize();
CUDA_API int cudaStreamSynchronize(void *Stream);
CUDA_API int cudaStreamWaitEvent(void *Stream, void *Event, unsigned Flags);
CUDA_API int cudaEventCreateWithFlags(void **Event, unsigned Flags);
CUDA_API int cudaEventRecord(void *Event, void *Stream);
CUDA_API int cudaEventDestroy(void *Event);
CUDA_API int cudaLibraryLoadData(void **Library, const void *Code, void *, void **, unsigned,
                                 void *, void **, unsigned);
CUDA_API int cudaLibraryGetKernel(void **Kernel, void *Library, const char *Name);
CUDA_API int cudaLaunchKernel(const void *Kernel, Dim3 Grid, Dim3 Block, void **Args, size_t,
                              void *Stream);
CUDA_API int __cudaPushCallConfiguration(Dim3 Grid, Dim3 Block, size_t, void *Stream);
CUDA_API int __cudaPopCallConfiguration(Dim3 *Grid, Dim3 *Block, size_t *, void **Stream);
CUDA_API int cudaFuncGetAttributes(FunctionAttributes *, const void *Kernel);
CUDA_API int cudaFuncSetAttribute(const void *Kernel, int Attribute, int Value);
CUDA_API int cudaGetSymbolAddress(void **, const void *Symbol);
CUDA_API int cudaGetDevice(int *);
CUDA_API int cudaMemGetInfo(size_t *Free, size_t *Total);
CUDA_API int cudaGetDriverEntryPointByVersion(const char *Name, void **Function, unsigned Version,
                                              unsigned long long Flags, int *Outcome);
CUDA_API int cudaPeekAtLastError();
CUDA_API int cudaGetLastError();
CUDA_API const char *cudaGetErrorString(int);

ADPASS_API void __adpass_check_shadow(int PrimalStatus, int Status, const char *Function);

/// Calls a function of the CUDA runtime, and stops the program if it fails or isn't there.
#define CHECKED(Function, ...)                                                                     \
  __adpass_check_shadow(0, (Function) ? (Function)(__VA_ARGS__) : -1, #Function)

/// Waits for \p Stream, where streams exist.
void synchronise(void *Stream);

/// Notes that the reverse sweep has put work on \p Stream that the host hasn't waited for.
ADPASS_API void __adpass_cuda_note_pending(Tape *T, void *Stream);

/// Waits for all such work. This is the transpose of the host's waiting for anything.
ADPASS_API void __adpass_cuda_settle(Tape *T);

} // namespace adpass::runtime
