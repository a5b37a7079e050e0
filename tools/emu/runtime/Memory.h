//===- Memory.h - The memory that the device can address ------------------===//

#ifndef ADPASS_TOOLS_EMU_RUNTIME_MEMORY_H
#define ADPASS_TOOLS_EMU_RUNTIME_MEMORY_H

#include "Abi.h"
#include "runtime/Device.h"

#include <cstddef>
#include <map>

namespace adpass::emu {

constexpr size_t PageBytes = 4096;

/// Maps pages that cost nothing until they are touched.
char *reserveAddresses(size_t Bytes, int Protection);

enum class Origin : uint8_t { Device, DeviceHeap, Pinned, Managed, Symbol };

struct Allocation {
  uintptr_t Start;
  size_t Bytes;
  Origin From;
  Space Home = Space::Global;
  bool IsReadOnly = false;
  Context *Owner = nullptr; ///< Null for a symbol, which every context has.

  bool holds(uintptr_t Address, size_t Length) const {
    return Address - Start < Bytes && Length <= Bytes - (Address - Start);
  }
};

/// Device allocations get addresses in a range that is never mapped, so the host faults on them.
/// Their bytes are in a second range, at the same offsets. Each starts a 256-byte granule and is
/// followed by an empty one, and a table of how much of each granule is in use makes the common
/// bounds check one look-up. Addresses are not reused until the range is spent, which exposes uses
/// after a free. Pinned memory, managed memory and symbols are ordinary host memory.
class Memory {
public:
  static constexpr size_t RangeBytes = size_t{64} << 30, Capacity = size_t{8} << 30, Granule = 256;

  Memory();

  /// Returns poisoned memory, or null if there is none.
  void *allocate(size_t Bytes, Origin From);
  void release(const Allocation &Freed);
  void addSymbol(const Variable &Symbol);

  /// The allocation that holds an address.
  const Allocation *find(const void *Address) const;
  /// The allocation that starts at an address.
  const Allocation *findStart(const void *Address) const;

  bool inDeviceRange(const void *Address) const { return offsetOf(Address) < RangeBytes; }

  /// A quick sufficient test that the bytes are in one device allocation.
  bool inOneGranule(const void *Address, size_t Bytes) const {
    size_t Offset = offsetOf(Address);
    return Offset < RangeBytes && Bytes <= Granule &&
           Offset % Granule + Bytes <= UsedBytes[Offset / Granule];
  }

  /// Where the bytes at an address really are.
  char *storageOf(const void *Address) const {
    return inDeviceRange(Address) ? Storage + offsetOf(Address)
                                  : static_cast<char *>(const_cast<void *>(Address));
  }

  /// Prints the allocations that are still live, and says whether there were any.
  bool reportLeaks() const;

  size_t deviceBytesInUse() const { return DeviceBytes; }

  /// What device code may take with malloc. It is fixed once device code has done so.
  size_t HeapLimit = size_t{8} << 20;
  bool HeapIsInUse = false;

private:
  size_t offsetOf(const void *Address) const {
    return reinterpret_cast<uintptr_t>(Address) - reinterpret_cast<uintptr_t>(Addresses);
  }
  char *findGap(size_t Bytes);
  void returnPages(size_t Offset, size_t Bytes);

  char *Addresses, *Storage;
  uint16_t *UsedBytes;
  std::map<uintptr_t, Allocation> Live;
  size_t NextOffset = Granule, DeviceBytes = 0, HeapBytes = 0;
  uint64_t Requests = 0;
};

} // namespace adpass::emu

#endif // ADPASS_TOOLS_EMU_RUNTIME_MEMORY_H
