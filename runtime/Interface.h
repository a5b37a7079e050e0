// The data that generated code shares with the runtime. Both the plugin and the runtime include it.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace adpass::runtime {

/// Room for a Tape, which generated code keeps on its stack.
constexpr size_t TapeBytes = 64;
/// Every piece of a tape is aligned to this.
constexpr size_t TapeAlignment = 16;

/// The shared memory for one sum over a block: an address and an amount for each warp.
constexpr size_t BlockSumBytes = 32 * 16;

/// How a warp shuffle finds the lane that it reads.
enum class Shuffle : uint32_t { Index, Up, Down, Butterfly };

/// What the lanes of a warp do together. The reverse sweep has nothing for one that is OneWay.
enum class Meeting : uint32_t { None, OneWay, OfWarp, OfBlock };

enum class Scalar : uint64_t { Pointer, Float, Double, LongDouble, Half, BFloat };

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

constexpr uint64_t HostToDevice = 1, DeviceToHost = 2, DeviceToDevice = 3, AnyDirection = 4;

/// The start of a call that waits for its tape to be closed. Its arguments follow.
struct Deferred {
  Deferred *Next;
  void (*Call)(Deferred *);
};

} // namespace adpass::runtime
