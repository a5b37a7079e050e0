//===- MemoryAccess.cpp - Check, schedule and translate a thread's access -===//
//
// Accesses to memory that threads share are where the scheduler gets its chances. A thread is
// switched out after a random number of them, which also lets the target of a spin make progress.
// A plain store to an address that the thread has loaded may be half of a racy update, so there it
// usually lets all the others run first. Not always: that would hide a store that comes too early.
//
//===----------------------------------------------------------------------===//

#include "runtime/Grid.h"
#include "runtime/Memory.h"

#include <optional>

using namespace adpass::emu;

namespace {

struct Target {
  Space Home;
  bool IsReadOnly = false;
};

} // namespace

static Memory &Global = instance<Memory>();

/// The memory that wholly holds some bytes, of those that the running thread may address.
static std::optional<Target> locate(const void *Pointer, size_t Bytes) {
  auto Address = reinterpret_cast<uintptr_t>(Pointer);
  if (Global.inOneGranule(Pointer, Bytes))
    return Target{Space::Global};
  if (Current->Stack.holds(Address))
    return Target{Space::Local};
  const Block &Home = *Current->InBlock;
  size_t Offset = Address - reinterpret_cast<uintptr_t>(Home.Shared.data());
  if (Offset < Home.SharedBytes && Bytes <= Home.SharedBytes - Offset)
    return Target{Space::Shared};
  if (const Allocation *Found = Global.find(Pointer); Found && Found->holds(Address, Bytes))
    return Target{Found->Home, Found->IsReadOnly};
  return std::nullopt;
}

static void offerSwitch(uintptr_t Address, Access Kind) {
  constexpr int LongestTurn = 512, WriteCost = 128;
  static int TurnLeft = 0;
  uint64_t Hash = uint64_t{1} << (Address * 0x9E3779B97F4A7C15 >> 58);
  if (Kind == Access::Load) {
    Current->Loaded |= Hash;
  } else if (Kind == Access::Store && Current->Loaded & Hash) {
    Current->Loaded &= ~Hash;
    if (randomBelow(4))
      yieldToAll();
  }
  TurnLeft -= Kind == Access::Load ? 1 : WriteCost;
  if (TurnLeft < 0) {
    TurnLeft = randomBelow(LongestTurn);
    yield();
  }
}

EMU_EXPORT void *adpassEmuAccess(void *Pointer, size_t Bytes, uint32_t Alignment, Access Kind,
                                 Space Claimed, const char *Place) {
  auto Fail = [=](Status Why, const char *Reason) {
    const char *Verb = Kind == Access::Load ? "load" : Kind == Access::Store ? "store" : "atomic";
    reportInThread("%s of %zu bytes at %p %s\n  at %s", Verb, Bytes, Pointer, Reason,
                   demangle(Place).c_str());
    failLaunch(Why);
  };
  if (!Bytes)
    return Pointer;
  auto Address = reinterpret_cast<uintptr_t>(Pointer);
  if (!Current->Stack.holds(Address))
    offerSwitch(Address, Kind);
  std::optional<Target> Found = locate(Pointer, Bytes);
  if (!Found)
    Fail(Status::IllegalAddress, "is outside the memory that this thread can address");
  if (Address & (Alignment - 1))
    Fail(Status::MisalignedAddress, "is misaligned");
  // cudaGetSymbolAddress gives a constant's address in global memory.
  bool IsGlobalView = Claimed == Space::Global && Found->Home == Space::Constant;
  if (Claimed != Space::Generic && Claimed != Found->Home && !IsGlobalView)
    Fail(Status::InvalidAddressSpace, "is not in its pointer's address space");
  if (Kind == Access::Atomic && Found->Home == Space::Local)
    Fail(Status::InvalidAddressSpace, "is in local memory");
  if (Kind != Access::Load && Found->IsReadOnly)
    Fail(Status::IllegalAddress, "is in constant memory");
  return Global.storageOf(Pointer);
}

/// As on hardware, whatever is in none of the other spaces counts as global.
EMU_EXPORT uint32_t adpassEmuSpaceOf(const void *Pointer) {
  std::optional<Target> Found = locate(Pointer, 1);
  return static_cast<uint32_t>(Found ? Found->Home : Space::Global);
}

EMU_EXPORT void *adpassEmuSharedMemory() { return Current->InBlock->Shared.data(); }
