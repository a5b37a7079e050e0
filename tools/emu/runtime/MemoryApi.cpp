//===- MemoryApi.cpp - The runtime API that allocates and frees -----------===//

#include "runtime/Api.h"
#include "runtime/Memory.h"
#include "runtime/Streams.h"

#include <algorithm>
#include <cstdio>

using namespace adpass::emu;

static Status allocate(void **Result, size_t Bytes, Origin From) {
  return apiCall([&] {
    if (!Result)
      return Status::InvalidValue;
    *Result = Bytes ? instance<Memory>().allocate(Bytes, From) : nullptr;
    return *Result || !Bytes ? Status::Success : Status::MemoryAllocation;
  });
}

/// Frees after the work of \p Queue, or with none, waits for the whole device and frees.
static Status release(void *Pointer, std::initializer_list<Origin> Allowed, Stream *Queue) {
  if (!Pointer)
    return Status::Success;
  if (!Queue)
    instance<Streams>().finishAll();
  const Allocation *Found = instance<Memory>().findStart(Pointer);
  // NOLINTNEXTLINE(llvm-use-ranges): the runtime does not use LLVM.
  if (!Found || !std::count(Allowed.begin(), Allowed.end(), Found->From))
    return Status::InvalidValue;
  auto Free = [Pointer] {
    if (const Allocation *StillLive = instance<Memory>().findStart(Pointer)) {
      instance<Memory>().release(*StillLive);
      return;
    }
    std::fprintf(stderr, "adpass-emu: error: %p is freed twice\n", Pointer);
    stopProgram();
  };
  if (Queue)
    instance<Streams>().enqueue(*Queue, Free);
  else
    Free();
  return Status::Success;
}

EMU_EXPORT Status cudaMalloc(void **Result, size_t Bytes) {
  return allocate(Result, Bytes, Origin::Device);
}

EMU_EXPORT Status cudaMallocAsync(void **Result, size_t Bytes, Stream *Handle) {
  return streamCall(Handle, [&](Stream &) { return cudaMalloc(Result, Bytes); });
}

EMU_PER_THREAD(cudaMallocAsync, cudaMallocAsync(Result, Bytes, Handle), void **Result, size_t Bytes,
               Stream *Handle)

EMU_EXPORT Status cudaMallocPitch(void **Result, size_t *Pitch, size_t Width, size_t Height) {
  constexpr size_t RowAlignment = 512;
  *Pitch = (Width + RowAlignment - 1) / RowAlignment * RowAlignment;
  size_t Bytes = 0;
  return cudaMalloc(Result, __builtin_mul_overflow(*Pitch, Height, &Bytes) ? SIZE_MAX : Bytes);
}

EMU_EXPORT Status cudaMallocManaged(void **Result, size_t Bytes, unsigned /*Flags*/) {
  return allocate(Result, Bytes, Origin::Managed);
}

EMU_EXPORT Status cudaMallocHost(void **Result, size_t Bytes) {
  return allocate(Result, Bytes, Origin::Pinned);
}

EMU_EXPORT Status cudaHostAlloc(void **Result, size_t Bytes, unsigned /*Flags*/) {
  return cudaMallocHost(Result, Bytes);
}

EMU_EXPORT Status cudaHostGetDevicePointer(void **Result, void *Pointer, unsigned /*Flags*/) {
  return apiCall([&] {
    const Allocation *Found = instance<Memory>().find(Pointer);
    if (!Found || Found->From != Origin::Pinned)
      return Status::InvalidValue;
    *Result = Pointer;
    return Status::Success;
  });
}

EMU_EXPORT Status cudaFree(void *Pointer) {
  return apiCall([&] { return release(Pointer, {Origin::Device, Origin::Managed}, nullptr); });
}

EMU_EXPORT Status cudaFreeAsync(void *Pointer, Stream *Handle) {
  return streamCall(Handle,
                    [&](Stream &Queue) { return release(Pointer, {Origin::Device}, &Queue); });
}

EMU_PER_THREAD(cudaFreeAsync, cudaFreeAsync(Pointer, Handle), void *Pointer, Stream *Handle)

EMU_EXPORT Status cudaFreeHost(void *Pointer) {
  return apiCall([&] { return release(Pointer, {Origin::Pinned}, nullptr); });
}

EMU_EXPORT Status cudaMemGetInfo(size_t *Free, size_t *Total) {
  return apiCall([&] {
    *Total = Memory::Capacity;
    *Free = Memory::Capacity - instance<Memory>().deviceBytesInUse();
    return Status::Success;
  });
}

/// The fields that cudaPointerAttributes has in every version.
struct PointerAttributes {
  enum : int { Unregistered, Host, Device, Managed } Type;
  int DeviceNumber;
  const void *DevicePointer, *HostPointer;
};

EMU_EXPORT Status cudaPointerGetAttributes(PointerAttributes *Result, const void *Pointer) {
  return apiCall([&] {
    constexpr int NoDevice = -2;
    const Allocation *Found = instance<Memory>().find(Pointer);
    if (!Found)
      *Result = {PointerAttributes::Unregistered, NoDevice, nullptr, Pointer};
    else if (Found->From == Origin::Pinned)
      *Result = {PointerAttributes::Host, 0, Pointer, Pointer};
    else if (Found->From == Origin::Managed)
      *Result = {PointerAttributes::Managed, 0, Pointer, Pointer};
    else
      *Result = {PointerAttributes::Device,
                 (Found->Owner ? *Found->Owner : currentContext()).Device, Pointer, nullptr};
    return Status::Success;
  });
}

/// A library is finalised after the program that uses it, so the program's destructors have run.
__attribute__((destructor)) static void checkForLeaks() {
  if (!settings().ReportsLeaks)
    return;
  std::scoped_lock Hold(deviceLock());
  instance<Streams>().finishAll();
  // Nothing can be freed after a fault, so what is left then is no leak.
  if (StickyStatus == Status::Success && instance<Memory>().reportLeaks())
    stopProgram();
}
