//===- Memory.cpp - The memory that the device can address ----------------===//

#include "runtime/Memory.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>

using namespace adpass::emu;

static size_t roundUp(size_t Value, size_t Unit) { return (Value + Unit - 1) / Unit * Unit; }

/// What a piece costs in the device heap, whose pieces are 16-byte aligned and have a header.
static size_t heapCost(size_t Bytes) { return roundUp(Bytes, 16) + 16; }

char *adpass::emu::reserveAddresses(size_t Bytes, int Protection) {
  void *Pages =
      mmap(nullptr, Bytes, Protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Pages == MAP_FAILED) {
    std::perror("adpass-emu: error: can't reserve address space");
    stopProgram();
  }
  return static_cast<char *>(Pages);
}

Memory::Memory()
    : Addresses(reserveAddresses(RangeBytes, PROT_NONE)),
      Storage(reserveAddresses(RangeBytes, PROT_READ | PROT_WRITE)),
      UsedBytes(reinterpret_cast<uint16_t *>(
          reserveAddresses(RangeBytes / Granule * sizeof(uint16_t), PROT_READ | PROT_WRITE))) {}

/// The first gap after the last allocation, going round the range at most once.
char *Memory::findGap(size_t Bytes) {
  size_t Needed = roundUp(Bytes, Granule) + Granule;
  for (bool Wrapped = false;;) {
    if (NextOffset + Needed > RangeBytes) {
      if (Wrapped)
        return nullptr;
      Wrapped = true;
      NextOffset = Granule;
    }
    char *Candidate = Addresses + NextOffset;
    auto Next = Live.lower_bound(reinterpret_cast<uintptr_t>(Candidate));
    if (Next == Live.end() || Next->first >= reinterpret_cast<uintptr_t>(Candidate) + Needed) {
      NextOffset += Needed;
      return Candidate;
    }
    NextOffset = offsetOf(reinterpret_cast<void *>(Next->first)) +
                 roundUp(Next->second.Bytes, Granule) + Granule;
  }
}

void *Memory::allocate(size_t Bytes, Origin From) {
  if (++Requests == settings().FailingAllocation || Bytes > Capacity)
    return nullptr;
  void *Address = nullptr;
  if (From == Origin::Pinned || From == Origin::Managed) {
    // From the host's allocator, so that ASan checks the host's use of it.
    if (posix_memalign(&Address, Granule, Bytes) != 0)
      return nullptr;
  } else {
    size_t Cost = From == Origin::DeviceHeap ? heapCost(Bytes) : 0;
    if (DeviceBytes + Bytes > Capacity || HeapBytes + Cost > HeapLimit)
      return nullptr;
    if (!(Address = findGap(Bytes)))
      return nullptr;
    DeviceBytes += Bytes;
    HeapBytes += Cost;
    for (size_t Done = 0; Done < Bytes; Done += Granule)
      UsedBytes[(offsetOf(Address) + Done) / Granule] = std::min(Granule, Bytes - Done);
  }
  std::memset(storageOf(Address), PoisonByte, Bytes);
  auto Start = reinterpret_cast<uintptr_t>(Address);
  Live.insert({Start, {Start, Bytes, From, Space::Global, false, &currentContext()}});
  return Address;
}

/// Gives the system those pages of a freed piece that no neighbour still uses.
void Memory::returnPages(size_t Offset, size_t Bytes) {
  auto IsInUse = [&](size_t Page) {
    const uint16_t *First = UsedBytes + Page / Granule;
    return std::any_of(First, First + PageBytes / Granule, [](uint16_t Used) { return Used; });
  };
  size_t Begin = Offset / PageBytes * PageBytes, End = roundUp(Offset + Bytes, PageBytes);
  if (IsInUse(Begin))
    Begin += PageBytes;
  if (IsInUse(End - PageBytes))
    End -= PageBytes;
  if (Begin < End)
    madvise(Storage + Begin, End - Begin, MADV_DONTNEED);
}

void Memory::release(const Allocation &Freed) {
  uintptr_t Start = Freed.Start;
  auto *Address = reinterpret_cast<void *>(Start);
  if (inDeviceRange(Address)) {
    DeviceBytes -= Freed.Bytes;
    HeapBytes -= Freed.From == Origin::DeviceHeap ? heapCost(Freed.Bytes) : 0;
    size_t Offset = offsetOf(Address);
    std::fill_n(UsedBytes + Offset / Granule, roundUp(Freed.Bytes, Granule) / Granule, 0);
    returnPages(Offset, Freed.Bytes);
  } else {
    std::free(Address);
  }
  Live.erase(Start);
}

void Memory::addSymbol(const Variable &Symbol) {
  auto Start = reinterpret_cast<uintptr_t>(Symbol.Address);
  if (Symbol.Bytes)
    Live.insert({Start,
                 {Start, Symbol.Bytes, Origin::Symbol, static_cast<Space>(Symbol.AddressSpace),
                  Symbol.IsReadOnly != 0}});
}

const Allocation *Memory::find(const void *Address) const {
  auto Value = reinterpret_cast<uintptr_t>(Address);
  auto After = Live.upper_bound(Value);
  if (After == Live.begin())
    return nullptr;
  const Allocation &Before = std::prev(After)->second;
  return Before.holds(Value, 1) ? &Before : nullptr;
}

const Allocation *Memory::findStart(const void *Address) const {
  auto Found = Live.find(reinterpret_cast<uintptr_t>(Address));
  return Found == Live.end() ? nullptr : &Found->second;
}

bool Memory::reportLeaks() const {
  const std::pair<Origin, const char *> Kinds[] = {{Origin::Device, "device memory"},
                                                   {Origin::DeviceHeap, "the device heap"},
                                                   {Origin::Pinned, "pinned memory"},
                                                   {Origin::Managed, "managed memory"}};
  bool Leaks = false;
  for (auto [From, Name] : Kinds) {
    size_t Count = 0, Bytes = 0;
    for (const auto &[Start, Piece] : Live) {
      Count += Piece.From == From;
      Bytes += Piece.From == From ? Piece.Bytes : 0;
    }
    if (Count)
      std::fprintf(stderr, "adpass-emu: error: leaked %zu bytes of %s in %zu allocation%s\n", Bytes,
                   Name, Count, Count == 1 ? "" : "s");
    Leaks |= Count != 0;
  }
  return Leaks;
}
