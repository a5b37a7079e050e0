//===- Grid.h - The threads of a running kernel ---------------------------===//

#ifndef ADPASS_TOOLS_EMU_RUNTIME_GRID_H
#define ADPASS_TOOLS_EMU_RUNTIME_GRID_H

#include "Abi.h"
#include "runtime/Device.h"
#include "runtime/Fiber.h"

#include <array>
#include <string>
#include <vector>

namespace adpass::emu {

constexpr unsigned WarpSize = 32;

/// How many blocks run at once.
constexpr unsigned ResidentBlocks = 4;

struct Launch {
  const Kernel *Code;
  Dim3 GridSize, BlockSize;
  size_t DynamicSharedOffset, DynamicSharedBytes;
};

/// Runs a kernel to its end, or to a fault that sets StickyStatus.
void runGrid(const Launch &Shape, void **Arguments);

struct Block;
struct Warp;

enum class Waiting : uint8_t { No, ForWarp, ForActiveMask, ForBarrier };

struct Thread {
  Fiber Stack;
  Block *InBlock = nullptr;
  Warp *InWarp = nullptr;
  unsigned Rank = 0;
  /// A hash set of the addresses of its plain loads.
  uint64_t Loaded = 0;

  /// What it waits for, what it brought, and what it gets when the wait ends.
  Waiting State = Waiting::No;
  WarpOp Op = WarpOp::Sync;
  uint32_t Mask = 0, Lane = 0, Clamp = 0;
  uint64_t Value = 0, Result = 0;
  /// The return addresses that lead to its activemask, outermost first.
  std::vector<uintptr_t> CallPath;

  unsigned lane() const { return Rank % WarpSize; }
  uint32_t bit() const { return 1U << lane(); }
};

/// The masks are of lanes.
struct Warp {
  std::array<Thread *, WarpSize> Lanes{};
  uint32_t Live = 0, AtWarpOp = 0, AtActiveMask = 0, AtBarrier = 0;
  /// The call that the lanes at an aligned barrier came from.
  const void *BarrierSite = nullptr;
  /// How often lanes have been switched out while others waited for them at an activemask.
  unsigned Delays = 0;
};

struct Barrier {
  unsigned Expected = 0, Arrived = 0, Votes = 0;
  std::vector<Thread *> Waiters;
};

struct Block {
  struct alignas(SharedAlignment) SharedLine {
    char Bytes[SharedAlignment];
  };

  const Launch *Shape = nullptr;
  Dim3 Index{};
  unsigned NumLive = 0;
  std::vector<Thread *> Threads;
  std::vector<Warp> Warps;
  std::array<Barrier, 16> Barriers;
  std::vector<SharedLine> Shared;
  size_t SharedBytes = 0;
};

/// The thread that is running. The functions below act on it.
extern Thread *Current;

/// Lets other threads run.
void yield();
/// Lets other threads run as far as they can, or for a long time if some of them spin.
void yieldToAll();
/// Sleeps until wake(), which may have been called already, and returns the result given there.
uint64_t sleepUntilWoken();
void wake(Thread &Sleeper, uint64_t Result);
[[noreturn]] void exitThread();

/// Prints an error that names the kernel and the thread.
__attribute__((format(printf, 1, 2))) void reportInThread(const char *Format, ...);
/// Abandons the launch with a sticky error.
[[noreturn]] void failLaunch(Status Why);

std::string demangle(const char *Name);

} // namespace adpass::emu

#endif // ADPASS_TOOLS_EMU_RUNTIME_GRID_H
