//===- Api.h - The API functions that others are built on -----------------===//

#ifndef ADPASS_TOOLS_EMU_RUNTIME_API_H
#define ADPASS_TOOLS_EMU_RUNTIME_API_H

#include "runtime/Streams.h"

namespace adpass::emu {

struct Event;

EMU_EXPORT const char *cudaGetErrorString(Status Code);
EMU_EXPORT Status cudaDeviceSynchronize();
EMU_EXPORT Status cudaGetDevice(int *Number);
EMU_EXPORT Status cudaGetDeviceCount(int *Count);
EMU_EXPORT Status cudaDeviceGetAttribute(int *Result, int Attribute, int Number);
EMU_EXPORT Status cudaDeviceCanAccessPeer(int *Result, int Number, int Peer);
EMU_EXPORT Status cuCtxSetCurrent(Context *Chosen);

EMU_EXPORT Status cudaMalloc(void **Result, size_t Bytes);
EMU_EXPORT Status cudaMallocAsync(void **Result, size_t Bytes, Stream *Handle);
EMU_EXPORT Status cudaMallocPitch(void **Result, size_t *Pitch, size_t Width, size_t Height);
EMU_EXPORT Status cudaMallocManaged(void **Result, size_t Bytes, unsigned Flags);
EMU_EXPORT Status cudaMallocHost(void **Result, size_t Bytes);
EMU_EXPORT Status cudaFree(void *Pointer);
EMU_EXPORT Status cudaFreeAsync(void *Pointer, Stream *Handle);
EMU_EXPORT Status cudaFreeHost(void *Pointer);
EMU_EXPORT Status cudaMemGetInfo(size_t *Free, size_t *Total);

EMU_EXPORT Status cudaStreamCreateWithFlags(Stream **Result, unsigned Flags);
EMU_EXPORT Status cudaStreamDestroy(Stream *Handle);
EMU_EXPORT Status cudaStreamSynchronize(Stream *Handle);
EMU_EXPORT Status cudaStreamQuery(Stream *Handle);
EMU_EXPORT Status cudaStreamWaitEvent(Stream *Handle, Event *Awaited, unsigned Flags);
EMU_EXPORT Status cudaEventCreate(Event **Result);
EMU_EXPORT Status cudaEventDestroy(Event *Handle);
EMU_EXPORT Status cudaEventRecord(Event *Marker, Stream *Handle);
EMU_EXPORT Status cudaEventSynchronize(Event *Handle);
EMU_EXPORT Status cudaEventQuery(Event *Handle);
EMU_EXPORT Status cudaEventElapsedTime(float *Milliseconds, Event *Start, Event *End);

} // namespace adpass::emu

/// Evaluates a status as a driver function would.
#define AS_DRIVER(Body) driverCall([&] { return Body; })

/// Defines a driver function by an expression.
#define EMU_DRIVER(Name, Body, ...)                                                                \
  EMU_EXPORT Status Name(__VA_ARGS__) { return AS_DRIVER(Body); }

#endif // ADPASS_TOOLS_EMU_RUNTIME_API_H
