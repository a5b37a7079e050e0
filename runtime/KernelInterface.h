// What the two compiles of a marked kernel tell the runtime, and what a launch tells it.
#pragma once

#include "Interface.h"

namespace adpass::runtime {

/// The kernels that a marked one is given. ReverseApart is Reverse for arguments that don't
/// overlap. Only deterministic mode has Settle, which takes a ledger.
enum Variant : unsigned { Forward, Reverse, ReverseApart, ForwardOverReverse, Settle, NumVariants };

/// How many times its primal's dynamic shared memory a variant is launched with.
constexpr unsigned sharedParts(Variant V) { return V == ForwardOverReverse ? 4 : 2; }

enum Access : uint64_t {
  Reads = 1,
  Writes = 2,
  WritesFloats = 4,
  Contests = 8, ///< Takes an atomic minimum or maximum.
  ReadsPointers = 16,
  ComparesAddress = 32 ///< So a copy elsewhere can't stand in for the memory.
};

/// What a kernel does to the memory at one pointer, and to all that pointers in there lead to.
struct Footprint {
  uint64_t Direct, Beyond;
};

/// Bits of Summary::Tallied that are this much higher only count if two shadows are in one buffer.
constexpr unsigned IfOverlapping = 8;

/// The device compile's account of a kernel. Offsets are into a struct of all its parameters, after
/// which come the addresses of the variables that it uses. The arrays follow the summary in order.
struct Summary {
  struct Parameter {
    uint64_t Offset, Bytes, HasPointers, HasFloats;
  };
  struct Pointer {
    uint64_t Offset;
    Footprint Primal, Reverse, ReverseApart;
    uint64_t NameHash, Bytes; ///< Of a variable, or else zero.
    char *Address;
  };
  struct Float {
    uint64_t Parameter, Offset; ///< The offset is within the parameter.
    Scalar Kind;
  };

  uint64_t Bytes, StructBytes, NumParameters, NumPointers, NumFloats;
  uint64_t IsDeterministic;
  uint64_t HasEffects; ///< It prints, or may do something else if it is launched again.
  /// A bit for each Scalar that a variant sums in tallies. Forward then stands in for the kernel,
  /// and the others need a ledger.
  uint64_t Tallied[ReverseApart + 1];
  uint64_t Missing; ///< A bit for each variant that couldn't be made. The reason comes last.
};

/// A tally for each number of one kind that a shadow may have. A ledger is an array of these in
/// device memory, which ends with one of no bytes.
struct Account {
  char *Shadow;
  uint64_t Bytes;
  Scalar Kind;
  Tally *Tallies;
};

/// The host compile's account of a kernel.
struct Kernel {
  /// Where a parameter lies in a launch's pack: in it, behind a pointer in it, or nowhere.
  enum Passing : uint64_t { InPack, Indirect, Empty };
  struct Place {
    uint64_t Offset;
    Passing How;
  };
  struct Variable {
    uint64_t NameHash;
    const void *Symbol;
  };

  const char *Name;
  const void *Stub;
  void *DefaultStream;
  uint64_t NumPlaces, NumVariables;
  const Place *Places;
  const Variable *Variables;
  const Summary *Loaded;
  uint64_t HasWarned;
  /// Their addresses are registered with CUDA: for each variant, and then for the summary.
  char Handles[NumVariants + 1];
};

/// A launch's pack has its arguments as the host's ABI passes them, and then the addresses of its
/// file's variables, in slots of this size.
constexpr uint64_t SlotBytes = 8;

/// What the source's types say of a slot. A capital stands for a pointer to const.
enum Slot : char {
  NoPointer = '-',
  ToIntegers = 'i',
  ToWords = 'w', ///< Of an integer type that is also used to store or move floats, such as int4.
  ToNumbers = 'n',
  ToAnything = 'p'
};

constexpr char constantSlot(Slot S) { return static_cast<char>(S - 'a' + 'A'); }
constexpr bool isWritableSlot(char Letter) { return Letter >= 'a'; }
constexpr bool isSlot(char Letter, Slot S) { return Letter == S || Letter == constantSlot(S); }

constexpr bool isIntegerSlot(char Letter) {
  return isSlot(Letter, ToIntegers) || isSlot(Letter, ToWords);
}

/// What the analyses have found out about a launch.
enum LaunchFact : uint64_t {
  HasActiveInput = 1,
  HasActiveValues = 2, ///< Among the arguments themselves.
  ReachesPointers = 4, ///< Its memory may lead to more.
  HostTouches = 8,     ///< That memory, by plain loads and stores.
  HostWritesLater = 16,
  ConstantReadLater = 32, ///< Memory with no shadow that it may write.
  NoShadowsBeyond = 64    ///< Nothing that it reaches through memory has a shadow.
};

} // namespace adpass::runtime
