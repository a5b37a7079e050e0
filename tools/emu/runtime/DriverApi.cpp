//===- DriverApi.cpp - The driver's contexts, streams and entry points ----===//

#include "runtime/Api.h"

#include <dlfcn.h>
#include <string>

using namespace adpass::emu;

/// Gives \p Value as the result of a call that succeeds.
template <class Type> static Status give(Type *Result, Type Value) {
  if (Result)
    *Result = Value;
  return Status::Success;
}

static const char *nameOf(Status Code) {
  static constexpr std::pair<Status, const char *> Names[] = {
      {Status::Success, "CUDA_SUCCESS"},
      {Status::InvalidValue, "CUDA_ERROR_INVALID_VALUE"},
      {Status::MemoryAllocation, "CUDA_ERROR_OUT_OF_MEMORY"},
      {Status::InvalidDevice, "CUDA_ERROR_INVALID_DEVICE"},
      {Status::InvalidContext, "CUDA_ERROR_INVALID_CONTEXT"},
      {Status::InvalidResourceHandle, "CUDA_ERROR_INVALID_HANDLE"},
      {Status::NotFound, "CUDA_ERROR_NOT_FOUND"},
      {Status::NotReady, "CUDA_ERROR_NOT_READY"},
      {Status::IllegalAddress, "CUDA_ERROR_ILLEGAL_ADDRESS"}};
  for (auto [Known, Name] : Names)
    if (Known == Code)
      return Name;
  return "CUDA_ERROR_UNKNOWN";
}

EMU_EXPORT Status cuGetErrorName(Status Code, const char **Result) {
  return give(Result, nameOf(Code));
}

EMU_EXPORT Status cuGetErrorString(Status Code, const char **Result) {
  return give(Result, cudaGetErrorString(Code));
}

static Status push(Context *Added) {
  if (!Added)
    return Status::InvalidContext;
  contextStack().push_back(Added);
  return Status::Success;
}

static Status pop(Context **Result) {
  if (contextStack().empty())
    return Status::InvalidContext;
  give(Result, contextStack().back());
  contextStack().pop_back();
  return Status::Success;
}

EMU_EXPORT Status cuCtxSetCurrent(Context *Chosen) {
  return driverCall([&] {
    pop(nullptr);
    return Chosen ? push(Chosen) : Status::Success;
  });
}

EMU_EXPORT Status cuCtxCreate_v4(Context **Result, const void * /*Parameters*/, unsigned /*Flags*/,
                                 int Device) {
  return driverCall([&] {
    if (!primaryContext(Device))
      return Status::InvalidDevice;
    auto &Created = instance<std::vector<std::unique_ptr<Context>>>();
    return push(*Result = Created.emplace_back(std::make_unique<Context>(Context{Device})).get());
  });
}

/// The context's memory and streams are left as they are.
EMU_EXPORT Status cuCtxDestroy_v2(Context *Gone) {
  return driverCall([&] {
    instance<Streams>().finishAll();
    return Gone == &currentContext() ? pop(nullptr) : Status::Success;
  });
}

template <class Type> static Status giveIfDevice(int Device, Type *Result, Type Value) {
  return primaryContext(Device) ? give(Result, Value) : Status::InvalidDevice;
}

EMU_DRIVER(cuInit, Flags ? Status::InvalidValue : Status::Success, unsigned Flags)
EMU_DRIVER(cuDeviceGet, giveIfDevice(Number, Result, Number), int *Result, int Number)
EMU_DRIVER(cuDeviceGetCount, cudaGetDeviceCount(Count), int *Count)
EMU_DRIVER(cuDeviceGetAttribute, cudaDeviceGetAttribute(Result, Attribute, Device), int *Result,
           int Attribute, int Device)
EMU_DRIVER(cuDeviceCanAccessPeer, cudaDeviceCanAccessPeer(Result, Device, Peer), int *Result,
           int Device, int Peer)
EMU_DRIVER(cuDevicePrimaryCtxRetain, giveIfDevice(Device, Result, primaryContext(Device)),
           Context **Result, int Device)
EMU_DRIVER(cuDevicePrimaryCtxRelease_v2, giveIfDevice<int>(Device, nullptr, 0), int Device)
EMU_DRIVER(cuCtxCreate_v2, cuCtxCreate_v4(Result, nullptr, Flags, Device), Context **Result,
           unsigned Flags, int Device)
EMU_DRIVER(cuCtxPushCurrent_v2, push(Added), Context *Added)
EMU_DRIVER(cuCtxPopCurrent_v2, pop(Result), Context **Result)
EMU_DRIVER(cuCtxGetCurrent, give(Result, &currentContext()), Context **Result)
EMU_DRIVER(cuCtxGetDevice, cudaGetDevice(Result), int *Result)
EMU_DRIVER(cuCtxSynchronize, cudaDeviceSynchronize(), void)

EMU_DRIVER(cuStreamCreate, cudaStreamCreateWithFlags(Result, Flags), Stream **Result,
           unsigned Flags)
EMU_DRIVER(cuStreamCreateWithPriority, cuStreamCreate(Result, Flags), Stream **Result,
           unsigned Flags, int /*Priority*/)
EMU_DRIVER(cuStreamDestroy_v2, cudaStreamDestroy(Handle), Stream *Handle)
EMU_ON_STREAM(cuStreamSynchronize, AS_DRIVER(cudaStreamSynchronize(Handle)), Stream *Handle)
EMU_ON_STREAM(cuStreamQuery, AS_DRIVER(cudaStreamQuery(Handle)), Stream *Handle)
EMU_ON_STREAM(cuStreamWaitEvent, AS_DRIVER(cudaStreamWaitEvent(Handle, Awaited, Flags)),
              Stream *Handle, Event *Awaited, unsigned Flags)
EMU_DRIVER(cuEventCreate, cudaEventCreate(Result), Event **Result, unsigned /*Flags*/)
EMU_DRIVER(cuEventDestroy_v2, cudaEventDestroy(Marker), Event *Marker)
EMU_ON_STREAM(cuEventRecord, AS_DRIVER(cudaEventRecord(Marker, Handle)), Event *Marker,
              Stream *Handle)
EMU_ON_STREAM(cuEventRecordWithFlags, cuEventRecord(Marker, Handle), Event *Marker, Stream *Handle,
              unsigned /*Flags*/)
EMU_DRIVER(cuEventSynchronize, cudaEventSynchronize(Marker), Event *Marker)
EMU_DRIVER(cuEventQuery, cudaEventQuery(Marker), Event *Marker)
EMU_DRIVER(cuEventElapsedTime_v2, cudaEventElapsedTime(Result, Start, End), float *Result,
           Event *Start, Event *End)

/// The values of cudaDriverEntryPointQueryResult.
enum class Search : int { Found, NotFound };

/// Gives the latest version of a function, whichever is asked for. A missing one is no error.
EMU_EXPORT Status cudaGetDriverEntryPoint(const char *Name, void **Result,
                                          unsigned long long /*Flags*/, Search *Outcome) {
  return apiCall([&] {
    if (!Name || !Result)
      return Status::InvalidValue;
    *Result = dlsym(RTLD_DEFAULT, (std::string(Name) + "_v2").c_str());
    if (!*Result)
      *Result = dlsym(RTLD_DEFAULT, Name);
    if (Outcome)
      *Outcome = *Result ? Search::Found : Search::NotFound;
    return Status::Success;
  });
}

EMU_EXPORT Status cudaGetDriverEntryPointByVersion(const char *Name, void **Result,
                                                   unsigned /*Version*/, unsigned long long Flags,
                                                   Search *Outcome) {
  return cudaGetDriverEntryPoint(Name, Result, Flags, Outcome);
}
