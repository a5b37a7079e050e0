//===- Abi.h - What retargeted device code and the runtime agree on -------===//
//
// The device code of one source file becomes an x86-64 shared object. It takes the place of the
// fat binary in the host object, after a 64-bit count of its bytes. It exports one Image, and calls
// the runtime's adpassEmu* functions with the constants below.
//
//===----------------------------------------------------------------------===//

#ifndef ADPASS_TOOLS_EMU_ABI_H
#define ADPASS_TOOLS_EMU_ABI_H

#include <cstdint>

namespace adpass::emu {

/// Fills fresh memory. Repeated, it is a NaN of every width and an address that is never mapped.
constexpr uint8_t PoisonByte = 0xFF;

/// The shared memory that a block may use unless its kernel asks for more.
constexpr uint64_t DefaultSharedLimit = 48 << 10;

/// The alignment of a block's shared memory, and of its dynamic part.
constexpr uint64_t SharedAlignment = 128;

/// Numbered as NVPTX numbers its address spaces.
enum class Space : uint8_t { Generic = 0, Global = 1, Shared = 3, Constant = 4, Local = 5 };

enum class Access : uint8_t { Load, Store, Atomic };

/// Special registers. Those with three dimensions take three numbers each.
enum class Register : uint8_t {
  ThreadIndex = 0,
  BlockSize = 3,
  BlockIndex = 6,
  GridSize = 9,
  Lane = 12,
  Warp,
  DynamicSharedBytes,
  Clock,
};

/// Operations that wait for the lanes in a mask. Each gives a 32-bit value and a predicate.
enum class WarpOp : uint8_t {
  Sync,
  ShuffleIndex,
  ShuffleUp,
  ShuffleDown,
  ShuffleXor,
  All,
  Any,
  Uniform,
  Ballot,
  MatchAny,
  MatchAll,
  Add,
  Min,
  Max,
  UnsignedMin,
  UnsignedMax,
  And,
  Or,
  Xor,
};

enum class BarrierOp : uint8_t { Sync, Arrive, And, Or, Count };

// Every field of these tables is 64 bits wide, so the compiler needs no rules for padding.

struct Kernel {
  const char *Name;
  void (*Entry)(void **Arguments);
  uint64_t NumParameters;
  const uint64_t *ParameterBytes;
  /// The size of the shared variables that this kernel can reach.
  uint64_t StaticSharedBytes;
  uint64_t MaxThreads;
};

struct Variable {
  const char *Name;
  char *Address;
  uint64_t Bytes;
  uint64_t AddressSpace;
  uint64_t IsReadOnly;
};

struct Image {
  uint64_t NumKernels;
  const Kernel *Kernels;
  uint64_t NumVariables;
  const Variable *Variables;
  /// Where dynamic shared memory starts: after the shared variables of all the kernels.
  uint64_t DynamicSharedOffset;
  /// The 90 of sm_90.
  uint64_t Architecture;
};

constexpr const char *ImageSymbol = "AdpassEmuImage";

} // namespace adpass::emu

#endif // ADPASS_TOOLS_EMU_ABI_H
