//===- DriverMemoryApi.cpp - The driver's allocations, copies and fills ---===//
//
// A CUdeviceptr is declared as a pointer here, which the ABI passes in the same way.
//
//===----------------------------------------------------------------------===//

#include "runtime/Api.h"
#include "runtime/Copies.h"

using namespace adpass::emu;

// Unlike the runtime, the driver refuses to allocate nothing.
EMU_DRIVER(cuMemAlloc_v2, Bytes ? cudaMalloc(Result, Bytes) : Status::InvalidValue, void **Result,
           size_t Bytes)
EMU_DRIVER(cuMemAllocManaged,
           Bytes ? cudaMallocManaged(Result, Bytes, Flags) : Status::InvalidValue, void **Result,
           size_t Bytes, unsigned Flags)
EMU_DRIVER(cuMemAllocPitch_v2,
           Width && Height && (Item == 4 || Item == 8 || Item == 16)
               ? cudaMallocPitch(Result, Pitch, Width, Height)
               : Status::InvalidValue,
           void **Result, size_t *Pitch, size_t Width, size_t Height, unsigned Item)
EMU_ON_STREAM(cuMemAllocAsync, AS_DRIVER(cudaMallocAsync(Result, Bytes, Handle)), void **Result,
              size_t Bytes, Stream *Handle)
EMU_DRIVER(cuMemAllocHost_v2, cudaMallocHost(Result, Bytes), void **Result, size_t Bytes)
EMU_DRIVER(cuMemHostAlloc, cudaMallocHost(Result, Bytes), void **Result, size_t Bytes,
           unsigned /*Flags*/)
EMU_DRIVER(cuMemFree_v2, cudaFree(Pointer), void *Pointer)
EMU_ON_STREAM(cuMemFreeAsync, AS_DRIVER(cudaFreeAsync(Pointer, Handle)), void *Pointer,
              Stream *Handle)
EMU_DRIVER(cuMemFreeHost, cudaFreeHost(Pointer), void *Pointer)
EMU_DRIVER(cuMemGetInfo_v2, cudaMemGetInfo(Free, Total), size_t *Free, size_t *Total)

EMU_EXPORT Status cuMemGetAddressRange_v2(uintptr_t *Start, size_t *Bytes, const void *Pointer) {
  return driverCall([&] {
    const Allocation *Found = instance<Memory>().find(Pointer);
    if (!Found)
      return Status::NotFound;
    if (Start)
      *Start = Found->Start;
    if (Bytes)
      *Bytes = Found->Bytes;
    return Status::Success;
  });
}

/// Memory that the driver doesn't know gets zeros for answers.
static Status answer(void *Result, int Attribute, const Allocation *Found) {
  enum : int { OwningContext = 1, MemoryType = 2, IsManaged = 8, DeviceNumber = 9 };
  Context *Owner = !Found ? nullptr : Found->Owner ? Found->Owner : &currentContext();
  if (Attribute == OwningContext)
    *static_cast<Context **>(Result) = Owner;
  else if (Attribute == MemoryType)
    *static_cast<unsigned *>(Result) = !Found ? 0 : Found->From == Origin::Pinned ? 1 : 2;
  else if (Attribute == IsManaged)
    *static_cast<unsigned *>(Result) = Found && Found->From == Origin::Managed;
  else if (Attribute == DeviceNumber)
    *static_cast<int *>(Result) = Owner ? Owner->Device : 0;
  else
    return Status::InvalidValue;
  return Status::Success;
}

EMU_EXPORT Status cuPointerGetAttribute(void *Result, int Attribute, const void *Pointer) {
  return driverCall([&] {
    const Allocation *Found = instance<Memory>().find(Pointer);
    return Found ? answer(Result, Attribute, Found) : Status::InvalidValue;
  });
}

EMU_EXPORT Status cuPointerGetAttributes(unsigned Count, const int *Attributes, void **Results,
                                         const void *Pointer) {
  return driverCall([&] {
    Status Outcome = Status::Success;
    for (unsigned Index = 0; Index < Count && Outcome == Status::Success; ++Index)
      Outcome = answer(Results[Index], Attributes[Index], instance<Memory>().find(Pointer));
    return Outcome;
  });
}

#define DRIVER_COPY(Name, AsyncName, Kind, ...)                                                    \
  EMU_TRANSFER(                                                                                    \
      Name, AsyncName,                                                                             \
      AS_DRIVER(copy(line(To, Bytes), line(From, Bytes), Direction::Kind, Handle, IsAsync)),       \
      __VA_ARGS__, size_t Bytes)
DRIVER_COPY(cuMemcpy, cuMemcpyAsync, Default, void *To, const void *From)
DRIVER_COPY(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, HostToDevice, void *To, const void *From)
DRIVER_COPY(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, DeviceToHost, void *To, const void *From)
DRIVER_COPY(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, DeviceToDevice, void *To, const void *From)
DRIVER_COPY(cuMemcpyPeer, cuMemcpyPeerAsync, DeviceToDevice, void *To, Context *, const void *From,
            Context *)

template <class Item>
static Status fillItems(void *To, size_t Pitch, Item Value, size_t Count, size_t Height,
                        Stream *Handle, bool IsAsync) {
  const size_t Width = Count * sizeof(Item);
  return AS_DRIVER(fill({To, Height == 1 ? Width : Pitch, Width, Height}, {Value, sizeof(Item)},
                        Handle, IsAsync));
}

EMU_TRANSFER(cuMemsetD8_v2, cuMemsetD8Async, fillItems(To, 0, Value, Count, 1, Handle, IsAsync),
             void *To, uint8_t Value, size_t Count)
EMU_TRANSFER(cuMemsetD16_v2, cuMemsetD16Async, fillItems(To, 0, Value, Count, 1, Handle, IsAsync),
             void *To, uint16_t Value, size_t Count)
EMU_TRANSFER(cuMemsetD32_v2, cuMemsetD32Async, fillItems(To, 0, Value, Count, 1, Handle, IsAsync),
             void *To, uint32_t Value, size_t Count)
EMU_TRANSFER(cuMemsetD2D8_v2, cuMemsetD2D8Async,
             fillItems(To, Pitch, Value, Count, Height, Handle, IsAsync), void *To, size_t Pitch,
             uint8_t Value, size_t Count, size_t Height)
EMU_TRANSFER(cuMemsetD2D16_v2, cuMemsetD2D16Async,
             fillItems(To, Pitch, Value, Count, Height, Handle, IsAsync), void *To, size_t Pitch,
             uint16_t Value, size_t Count, size_t Height)
EMU_TRANSFER(cuMemsetD2D32_v2, cuMemsetD2D32Async,
             fillItems(To, Pitch, Value, Count, Height, Handle, IsAsync), void *To, size_t Pitch,
             uint32_t Value, size_t Count, size_t Height)
