//===- Device.h - The state that all of the runtime shares ----------------===//
//
// One lock covers the emulated device. Every API call takes it, and device work runs inside the
// call that waits for that work, so nothing below the API needs to think about host threads.
//
//===----------------------------------------------------------------------===//

#ifndef ADPASS_TOOLS_EMU_RUNTIME_DEVICE_H
#define ADPASS_TOOLS_EMU_RUNTIME_DEVICE_H

#include <cstdint>
#include <mutex>
#include <vector>

#define EMU_EXPORT extern "C" __attribute__((visibility("default")))

namespace adpass::emu {

/// The values of cudaError_t, and of CUresult where it has the same error.
enum class Status : int {
  Success = 0,
  InvalidValue = 1,
  MemoryAllocation = 2,
  InvalidConfiguration = 9,
  InvalidPitchValue = 12,
  InvalidSymbol = 13,
  InvalidMemcpyDirection = 21,
  InvalidDeviceFunction = 98,
  InvalidDevice = 101,
  InvalidContext = 201,
  UnsupportedLimit = 215,
  InvalidResourceHandle = 400,
  NotFound = 500,
  NotReady = 600,
  IllegalAddress = 700,
  Assert = 710,
  MisalignedAddress = 716,
  InvalidAddressSpace = 717,
  LaunchFailure = 719,
};

struct Dim3 {
  uint32_t X, Y, Z;
  uint64_t volume() const { return uint64_t{X} * Y * Z; }
};

/// The environment variables, which are read once.
struct Settings {
  uint64_t Seed, FailingAllocation, Devices;
  bool ReportsLeaks;
};
const Settings &settings();

/// All devices and contexts share one memory and one set of streams.
struct Context {
  int Device;
};

/// Null if there is no such device.
Context *primaryContext(int Device);
/// The calling thread's contexts, with the current one last.
std::vector<Context *> &contextStack();
/// With none on the stack, it is the first device's.
Context &currentContext();

/// A number below \p Bound, from the one sequence that the seed decides.
uint32_t randomBelow(uint32_t Bound);

/// Once device work fails, all later work is dropped and every call returns the failure.
extern Status StickyStatus;

/// What cudaGetLastError returns.
Status &lastStatus();

std::recursive_mutex &deviceLock();

/// Runs the body of an API function, and records its failure.
template <class Body> Status apiCall(const Body &Run) {
  std::scoped_lock Hold(deviceLock());
  Status Result = StickyStatus == Status::Success ? Run() : StickyStatus;
  if (StickyStatus != Status::Success)
    Result = StickyStatus;
  if (Result != Status::Success && Result != Status::NotReady)
    lastStatus() = Result;
  return Result;
}

/// Runs the body of a driver function. Its failure is not the runtime API's last error.
template <class Body> Status driverCall(const Body &Run) {
  const Status Before = lastStatus(), Result = apiCall(Run);
  lastStatus() = Before;
  return Result;
}

/// Ends the program, for a mistake that hardware would not turn into an error code.
[[noreturn]] void stopProgram();

/// The one object of a class. It is never destroyed, because users' destructors call the API.
template <class Class> Class &instance() {
  static auto *const Only = new Class;
  return *Only;
}

} // namespace adpass::emu

#endif // ADPASS_TOOLS_EMU_RUNTIME_DEVICE_H
