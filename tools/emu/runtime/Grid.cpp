//===- Grid.cpp - Schedule the threads of a kernel ------------------------===//
//
// Each thread is a fiber. A few blocks are resident at a time, so that races between blocks show
// too, and a block that ends is replaced by the next. The scheduler picks a ready thread at random
// and runs it until it waits, yields or exits. A thread that yields to all is parked: it becomes
// ready when no other thread is, or after many switches, in case the others spin on it.
//
//===----------------------------------------------------------------------===//

#include "runtime/Grid.h"
#include "runtime/Collectives.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cxxabi.h>
#include <deque>
#include <numeric>

using namespace adpass::emu;

Thread *adpass::emu::Current = nullptr;

namespace {

struct Scheduler {
  static constexpr unsigned LongestParking = 1 << 14;

  void run(const Launch &Shape, void **KernelArguments);
  void startBlock(Block &Slot);
  Thread *pick();

  void **Arguments = nullptr;
  std::vector<Thread *> Ready, Parked;
  unsigned SwitchesWhileParked = 0;
  /// Blocks start in the order NextBlock, NextBlock + BlockStride, ..., modulo their number.
  uint64_t NextBlock = 0, BlockStride = 1, BlocksLeft = 0;
  /// Threads are kept between launches for their stacks.
  std::deque<Thread> Pool;
};

} // namespace

static Scheduler &scheduler() { return instance<Scheduler>(); }

static Dim3 coordinates(uint64_t Rank, Dim3 Size) {
  return {static_cast<uint32_t>(Rank % Size.X), static_cast<uint32_t>(Rank / Size.X % Size.Y),
          static_cast<uint32_t>(Rank / Size.X / Size.Y)};
}

static void threadMain() {
  Current->InBlock->Shape->Code->Entry(scheduler().Arguments);
  exitThread();
}

void Scheduler::startBlock(Block &Slot) {
  const Launch &Shape = *Slot.Shape;
  Slot.Index = coordinates(NextBlock, Shape.GridSize);
  NextBlock = (NextBlock + BlockStride) % Shape.GridSize.volume();
  --BlocksLeft;

  Slot.NumLive = Slot.Threads.size();
  Slot.Warps.assign((Slot.NumLive + WarpSize - 1) / WarpSize, Warp());
  Slot.Barriers = {};
  Slot.SharedBytes = Shape.DynamicSharedOffset + Shape.DynamicSharedBytes;
  Slot.Shared.resize(Slot.SharedBytes / SharedAlignment + 1);
  std::memset(Slot.Shared.data(), PoisonByte, Slot.SharedBytes);
  for (unsigned Rank = 0; Rank < Slot.NumLive; ++Rank) {
    Thread &T = *Slot.Threads[Rank];
    T.InBlock = &Slot;
    T.InWarp = &Slot.Warps[Rank / WarpSize];
    T.Rank = Rank;
    T.Loaded = 0;
    T.State = Waiting::No;
    T.InWarp->Lanes[T.lane()] = &T;
    T.InWarp->Live |= T.bit();
    T.Stack.restart(threadMain);
    Ready.push_back(&T);
  }
}

Thread *Scheduler::pick() {
  if (!Parked.empty() && (Ready.empty() || ++SwitchesWhileParked == LongestParking)) {
    Ready.insert(Ready.end(), Parked.begin(), Parked.end());
    Parked.clear();
    SwitchesWhileParked = 0;
  }
  if (Ready.empty())
    return nullptr;
  std::swap(Ready[randomBelow(Ready.size())], Ready.back());
  Thread *Picked = Ready.back();
  Ready.pop_back();
  return Picked;
}

void Scheduler::run(const Launch &Shape, void **KernelArguments) {
  Arguments = KernelArguments;
  BlocksLeft = Shape.GridSize.volume();
  NextBlock = 0;
  BlockStride = 1;
  // Seed 0 starts blocks in order, as hardware does and as some libraries assume.
  if (settings().Seed) {
    auto Bound = static_cast<uint32_t>(std::min<uint64_t>(BlocksLeft, UINT32_MAX));
    NextBlock = randomBelow(Bound);
    do
      BlockStride = 1 + randomBelow(Bound);
    while (std::gcd(BlockStride, BlocksLeft) != 1);
  }

  std::vector<Block> Slots(std::min<uint64_t>(BlocksLeft, ResidentBlocks));
  size_t Taken = 0;
  for (Block &Slot : Slots) {
    Slot.Shape = &Shape;
    for (uint64_t Rank = 0; Rank < Shape.BlockSize.volume(); ++Rank, ++Taken)
      Slot.Threads.push_back(Taken < Pool.size() ? &Pool[Taken] : &Pool.emplace_back());
    startBlock(Slot);
  }
  while (StickyStatus == Status::Success && (Current = pick())) {
    Current->Stack.resume();
    if (!Current->InBlock->NumLive && BlocksLeft)
      startBlock(*Current->InBlock);
  }
  for (Block &Slot : Slots)
    if (Slot.NumLive && StickyStatus == Status::Success)
      reportDeadlock(Slot);
}

void adpass::emu::runGrid(const Launch &Shape, void **Arguments) {
  scheduler().run(Shape, Arguments);
}

void adpass::emu::yield() {
  noteDelay(*Current->InWarp);
  scheduler().Ready.push_back(Current);
  Current->Stack.suspend();
}

void adpass::emu::yieldToAll() {
  noteDelay(*Current->InWarp);
  scheduler().Parked.push_back(Current);
  Current->Stack.suspend();
}

uint64_t adpass::emu::sleepUntilWoken() {
  Current->Stack.suspend();
  return Current->Result;
}

void adpass::emu::wake(Thread &Sleeper, uint64_t Result) {
  Sleeper.State = Waiting::No;
  Sleeper.Result = Result;
  scheduler().Ready.push_back(&Sleeper);
}

void adpass::emu::exitThread() {
  --Current->InBlock->NumLive;
  Current->InWarp->Live &= ~Current->bit();
  noteExit(*Current);
  Current->Stack.suspend();
  std::abort();
}

void adpass::emu::failLaunch(Status Why) {
  StickyStatus = Why;
  Current->Stack.suspend();
  std::abort();
}

std::string adpass::emu::demangle(const char *Name) {
  bool IsMangled = std::strncmp(Name, "_Z", 2) == 0;
  char *Readable = IsMangled ? abi::__cxa_demangle(Name, nullptr, nullptr, nullptr) : nullptr;
  std::string Result = Readable ? Readable : Name;
  std::free(Readable);
  return Result;
}

void adpass::emu::reportInThread(const char *Format, ...) {
  const Block &Home = *Current->InBlock;
  Dim3 Index = coordinates(Current->Rank, Home.Shape->BlockSize);
  std::fputs("adpass-emu: error: ", stderr);
  va_list Values;
  va_start(Values, Format);
  std::vfprintf(stderr, Format, Values);
  va_end(Values);
  std::fprintf(stderr, "\n  in thread (%u,%u,%u) of block (%u,%u,%u) of %s\n", Index.X, Index.Y,
               Index.Z, Home.Index.X, Home.Index.Y, Home.Index.Z,
               demangle(Home.Shape->Code->Name).c_str());
}

EMU_EXPORT uint64_t adpassEmuRegister(unsigned Number) {
  static uint64_t Ticks = 0;
  const Block &Home = *Current->InBlock;
  switch (static_cast<Register>(Number)) {
  case Register::Lane:
    return Current->lane();
  case Register::Warp:
    return Current->Rank / WarpSize;
  case Register::DynamicSharedBytes:
    return Home.Shape->DynamicSharedBytes;
  case Register::Clock:
    return Ticks += 1000;
  default:
    break;
  }
  Dim3 Size = Home.Shape->BlockSize;
  Dim3 Vector = Number < 3   ? coordinates(Current->Rank, Size)
                : Number < 6 ? Size
                : Number < 9 ? Home.Index
                             : Home.Shape->GridSize;
  return std::array{Vector.X, Vector.Y, Vector.Z}[Number % 3];
}

EMU_EXPORT void adpassEmuYield() { yield(); }

EMU_EXPORT void adpassEmuExit() { exitThread(); }
