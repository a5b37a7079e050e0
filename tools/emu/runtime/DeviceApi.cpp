//===- DeviceApi.cpp - The runtime API for the device and its errors ------===//

#include "runtime/Api.h"
#include "runtime/Memory.h"
#include "runtime/Streams.h"

#include <utility>

using namespace adpass::emu;

namespace {

/// The values of cudaLimit.
enum class Limit : int { StackSize, PrintfFifoSize, MallocHeapSize };

struct StatusText {
  Status Code;
  const char *Name, *Meaning;
};

} // namespace

static constexpr StatusText StatusTexts[] = {
    {Status::Success, "cudaSuccess", "no error"},
    {Status::InvalidValue, "cudaErrorInvalidValue", "invalid argument"},
    {Status::MemoryAllocation, "cudaErrorMemoryAllocation", "out of memory"},
    {Status::InvalidConfiguration, "cudaErrorInvalidConfiguration", "invalid launch shape"},
    {Status::InvalidPitchValue, "cudaErrorInvalidPitchValue", "invalid pitch"},
    {Status::InvalidSymbol, "cudaErrorInvalidSymbol", "invalid device symbol"},
    {Status::InvalidMemcpyDirection, "cudaErrorInvalidMemcpyDirection", "invalid copy direction"},
    {Status::InvalidDeviceFunction, "cudaErrorInvalidDeviceFunction", "invalid device function"},
    {Status::InvalidDevice, "cudaErrorInvalidDevice", "invalid device number"},
    {Status::UnsupportedLimit, "cudaErrorUnsupportedLimit", "unsupported limit"},
    {Status::InvalidResourceHandle, "cudaErrorInvalidResourceHandle", "invalid resource handle"},
    {Status::NotReady, "cudaErrorNotReady", "device not ready"},
    {Status::IllegalAddress, "cudaErrorIllegalAddress", "illegal memory access"},
    {Status::Assert, "cudaErrorAssert", "an assert failed on the device"},
    {Status::MisalignedAddress, "cudaErrorMisalignedAddress", "misaligned address"},
    {Status::InvalidAddressSpace, "cudaErrorInvalidAddressSpace", "wrong address space"},
    {Status::LaunchFailure, "cudaErrorLaunchFailure", "launch failure"}};

static StatusText textOf(Status Code) {
  for (const StatusText &Text : StatusTexts)
    if (Text.Code == Code)
      return Text;
  return {Code, "cudaErrorUnknown", "unknown error"};
}

EMU_EXPORT const char *cudaGetErrorName(Status Code) { return textOf(Code).Name; }

EMU_EXPORT const char *cudaGetErrorString(Status Code) { return textOf(Code).Meaning; }

EMU_EXPORT Status cudaPeekAtLastError() {
  return apiCall([] { return lastStatus(); });
}

EMU_EXPORT Status cudaGetLastError() {
  Status Last = cudaPeekAtLastError();
  lastStatus() = Status::Success;
  return Last;
}

EMU_EXPORT Status cudaDeviceSynchronize() {
  return apiCall([] {
    instance<Streams>().finishAll();
    return Status::Success;
  });
}

EMU_EXPORT Status cudaGetDeviceCount(int *Count) {
  *Count = settings().Devices;
  return Status::Success;
}

EMU_EXPORT Status cudaGetDevice(int *Number) {
  std::scoped_lock Hold(deviceLock());
  *Number = currentContext().Device;
  return Status::Success;
}

EMU_EXPORT Status cudaSetDevice(int Number) {
  return apiCall([&] {
    return primaryContext(Number) ? cuCtxSetCurrent(primaryContext(Number)) : Status::InvalidDevice;
  });
}

EMU_EXPORT Status cudaDeviceCanAccessPeer(int *Result, int Number, int Peer) {
  return apiCall([&] {
    *Result = 0;
    return primaryContext(Number) && primaryContext(Peer) ? Status::Success : Status::InvalidDevice;
  });
}

/// Answers what programs ask to shape a launch. The numbers are those of cudaDeviceAttr.
EMU_EXPORT Status cudaDeviceGetAttribute(int *Result, int Attribute, int Number) {
  static constexpr std::pair<int, int> Values[] = {
      {1, 1024},               // threads in a block
      {5, INT32_MAX},          // blocks along x
      {8, DefaultSharedLimit}, // shared memory in a block
      {10, 32},                // threads in a warp
      {16, 1},                 // multiprocessors
      {39, 2048},              // threads in a multiprocessor
      {75, 9},                 // compute capability, major
      {76, 0},                 // and minor
      {115, 1},                // cudaMallocAsync works
  };
  return apiCall([&] {
    if (!primaryContext(Number))
      return Status::InvalidDevice;
    for (auto [Known, Value] : Values)
      if (Known == Attribute) {
        *Result = Value;
        return Status::Success;
      }
    return Status::InvalidValue;
  });
}

/// Only the heap's limit has an effect. The others are remembered.
static size_t *storageFor(Limit Which) {
  static size_t StackBytes = 1024, PrintBytes = size_t{1} << 20;
  switch (Which) {
  case Limit::StackSize:
    return &StackBytes;
  case Limit::PrintfFifoSize:
    return &PrintBytes;
  case Limit::MallocHeapSize:
    return &instance<Memory>().HeapLimit;
  }
  return nullptr;
}

EMU_EXPORT Status cudaDeviceSetLimit(Limit Which, size_t Value) {
  return apiCall([&] {
    instance<Streams>().finishAll();
    if (!storageFor(Which))
      return Status::UnsupportedLimit;
    if (Which == Limit::MallocHeapSize && instance<Memory>().HeapIsInUse)
      return Status::InvalidValue;
    *storageFor(Which) = Value;
    return Status::Success;
  });
}

EMU_EXPORT Status cudaDeviceGetLimit(size_t *Result, Limit Which) {
  return apiCall([&] {
    if (!storageFor(Which))
      return Status::UnsupportedLimit;
    *Result = *storageFor(Which);
    return Status::Success;
  });
}
