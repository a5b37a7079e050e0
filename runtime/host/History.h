// What device memory held when each kernel ran, for its reverse kernel to read.
//
// A launch only notes the version of each allocation that it needs. The version is copied when
// something is about to write to the allocation, so what stays as it is costs nothing. The copy is
// made on the stream of the launches that need it, since only there is its content known to be
// complete, and a writer on another stream waits for it.
#pragma once

#include "host/Cuda.h"

namespace adpass::runtime {

struct Version;

/// An allocation, as one stream sees it.
struct Buffer {
  Buffer *Next;
  char *Base;
  size_t Bytes; ///< Zero if CUDA doesn't know the memory.
  void *Stream;
  bool HostSees, IsVariable;
  Version *Current = nullptr;
  Version *Spare = nullptr; ///< Those that nothing holds any more.
  void *Copied = nullptr;   ///< An event that follows its copies, if another stream has asked.
  bool CopiedSince = false; ///< There are some that the event doesn't follow.
  char *Tallies[static_cast<size_t>(Scalar::BFloat) + 1] = {}; ///< Of a shadow, by Scalar.

  bool contains(const void *Pointer) const {
    return Pointer == Base ||
           reinterpret_cast<uintptr_t>(Pointer) - reinterpret_cast<uintptr_t>(Base) < Bytes;
  }
};

template <class T> struct List {
  List *Next;
  T Item;
};

struct Version {
  Buffer *Of;
  char *Room = nullptr;  ///< For a copy.
  char *Saved = nullptr; ///< The room, once it holds one.
  size_t Users = 0;      ///< The uses by reverse kernels that are yet to run.
  size_t Holders = 0;    ///< The records and checkpoints that know of it.
  bool Scanned = false;
  List<Buffer *> *Targets = nullptr;
  Version *NextSpare = nullptr;

  void hold() { ++Users, ++Holders; }
};

/// The type of the memory at \p Pointer, or zero if CUDA doesn't know it.
int memoryTypeOf(const char *Pointer);

class History {
public:
  /// Stops the program if another device is current than when the history began.
  static History &of(Tape *T);

  /// The allocation at \p Pointer. Its size must be given if it is a variable.
  Buffer &buffer(char *Pointer, size_t Bytes, void *Stream);
  Version &current(Buffer &B);
  /// The allocations that the words in \p B point into. This waits, once for each version.
  List<Buffer *> *targets(Buffer &B);

  /// Lets go of \p V. If \p Unused, the use that it was held for never came.
  void release(Version &V, bool Unused);

  /// Copies the current version of \p B, if it has users, and starts another.
  void retire(Buffer &B);
  /// Retires the allocation at \p Pointer, or all if that is null, before \p Stream writes there.
  void beforeWrite(const void *Pointer, void *Stream);
  /// The same for all variables.
  void beforeWriteOfVariables(void *Stream);
  /// Retires all, and waits for the copies.
  void beforeUnknownCode();

  /// Exchanges the pointers in the saved \p V with those that its buffer holds now. This waits.
  static void swapPointers(const Version &V);

  /// Device memory that lasts until the tape is closed.
  char *allocate(size_t Bytes);
  /// The same, which only lasts until the next call.
  char *scratch(size_t Bytes);

  /// What \p Bytes of device memory count for in the budget.
  size_t costOf(size_t Bytes);
  /// Charges the copies since the last call to \p To.
  void charge(Tape *To);

  bool usesSeveralStreams() const { return SeveralStreams; }

private:
  History(Tape *T, int Device) : T(T), Device(Device) {}
  static void close(Deferred *D);
  void noteStream(void *Stream);

  Tape *T;
  int Device;
  Buffer *Buffers = nullptr;
  List<char *> *Slabs = nullptr;
  char *Top = nullptr, *End = nullptr;
  char *Scratch = nullptr;
  size_t Allocated = 0, ScratchBytes = 0, Uncharged = 0, BytesPerUnit = 0;
  void *LastStream = nullptr;
  bool AnyStream = false, SeveralStreams = false;
};

} // namespace adpass::runtime
