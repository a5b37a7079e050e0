//===- DriverApi.cpp - The driver API, and the runtime's way to reach it --===//

#include "runtime/Device.h"
#include "runtime/Memory.h"

#include <dlfcn.h>
#include <string>

using namespace adpass::emu;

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
