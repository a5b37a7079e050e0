// The data that generated code shares with the runtime. Both the plugin and the runtime include it.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace adpass::runtime {

/// Room for a Tape, which generated code keeps on its stack.
constexpr size_t TapeBytes = 128;
/// Every piece of a tape is aligned to this.
constexpr size_t TapeAlignment = 16;

/// What follows the Tape that split mode returns. After it comes the entry's private memory.
struct alignas(TapeAlignment) SplitHeader {
  void *Frame;
  void (*Reverse)(void *Tape, void *Frame);
  uint64_t Key, Thread;
};

/// The memory budget where the user has given none, and how much a loop then tapes before it turns
/// to checkpoints.
constexpr uint64_t DefaultBudget = ~uint64_t{0}, DefaultAllowance = uint64_t{24} << 20;

/// The shared memory for one sum over a block: an address and an amount for each warp.
constexpr size_t BlockSumBytes = 32 * 16;

/// How the lanes of a warp probably differ in an address that they add to.
enum class Spread : uint32_t {
  Uniform,  ///< Not at all.
  Strided,  ///< Each has its own.
  Scattered ///< In a way that only the data tell.
};

/// Whether the additions of a batch make a short row of each lane's own, and if so whether the
/// target has atomics for vectors.
enum class BatchShape : uint32_t { Loose, Rows, VectorRows };

/// The most additions that one round of shuffles serves.
constexpr unsigned MaxBatch = 16;

/// How a warp shuffle finds the lane that it reads.
enum class Shuffle : uint32_t { Index, Up, Down, Butterfly };

/// What the lanes of a warp do together. The reverse sweep has nothing for one that is OneWay.
enum class Meeting : uint32_t { None, OneWay, OfWarp, OfBlock };

enum class Scalar : uint64_t { Pointer, Float, Double, LongDouble, Half, BFloat };

/// The size of a number on a device.
constexpr size_t bytesOf(Scalar Kind) {
  return Kind == Scalar::Double ? 8 : Kind == Scalar::Float ? 4 : 2;
}

/// A sum that doesn't depend on the order of its terms. See device/Tally.h.
struct Tally {
  uint64_t Bins[3];
};

/// A tally, and the shadow that it is for.
struct Cell {
  Tally Sum;
  void *Address;
};

/// A kernel sums over its grid in a table with room for this many launches at once. Each has this
/// many rows, and one for the total. A row has two words, and then a cell for each sum.
constexpr size_t GridsInTable = 64, GridRows = 32;
constexpr size_t gridRowBytes(size_t Sums) { return (16 + Sums * sizeof(Cell) + 127) / 128 * 128; }

/// Adjacent scalars of one kind.
struct Run {
  uint64_t Offset, Count;
  Scalar Kind;
};

/// Where the floats and pointers lie in a row of bytes. NumRuns runs follow it, in address order.
/// Those at or after Prefix repeat every Period bytes.
struct Layout {
  uint64_t Prefix, Period, NumRuns;
};

/// What some bytes may hold, when only the running program can tell. Other kinds are those of any
/// other type, or out of line with the first byte.
enum Kinds : uint64_t { Pointers = 1, Floats = 2, Doubles = 4, OtherKinds = 8 };

constexpr uint64_t HostToDevice = 1, DeviceToHost = 2, DeviceToDevice = 3, AnyDirection = 4;

/// The state of a window on shadows that host threads share, and the stack's room for its sums.
constexpr size_t WindowBytes = 24, WindowRoom = 512;

/// What a map is asked to do. See host/Maps.h.
enum Way : uint32_t {
  Stated = 0,   ///< Nothing: a body says that the map belongs here.
  Tangents = 1, ///< Apply it.
  Keeping = 2,  ///< Return a copy of what its transpose will need.
  Adjoints = 4, ///< Apply its transpose.
  FromCopy = 8, ///< With that copy.
  Racing = 16   ///< While other threads add to the same adjoints.
};

/// The start of a call that waits for its tape to be closed. Its arguments follow.
struct Deferred {
  Deferred *Next;
  void (*Call)(Deferred *);
};

} // namespace adpass::runtime
