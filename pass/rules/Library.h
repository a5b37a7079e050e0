// What the C, C++ and CUDA libraries do with memory and with time.
#pragma once

#include "Interface.h"
#include "support/IR.h"

namespace adpass {

enum class Role {
  Inactive,    ///< Carries no derivative, whatever it is given.
  Text,        ///< Writes through its pointers, but only text, integers or a library's own state.
  Interior,    ///< Returns null, or a pointer into the object that its first argument is in.
  Exception,   ///< Returns the address of an exception.
  Throw,       ///< Throws the exception at its first argument, whose type is its second.
  Identity,    ///< Returns its first argument.
  Allocate,    ///< Returns fresh memory, or stores its address.
  Free,        ///< Ends the life of memory.
  Destroy,     ///< Ends the life of a stream or an event.
  Copy,        ///< Copies rows of bytes.
  Fill,        ///< Sets rows of bytes to one value.
  Drain,       ///< Adds the floats of some rows to others, and clears them: a copy's transpose.
  Guard,       ///< Stops the program if it is given a shadow in place of its pointer.
  Launch,      ///< See support/Launch.h.
  Upkeep,      ///< Is repeated on the shadow of its destination, and moves no derivative.
  Tape,        ///< Opens, rewinds or closes a tape.
  Shuffle,     ///< Returns what other lanes of the warp give as its first argument.
  Barrier,     ///< Orders the memory accesses of device threads.
  Fence,       ///< The same, in a way that has no known transpose.
  HostWait,    ///< The host waits for the device.
  Record,      ///< An event marks a point in a stream.
  StreamWait,  ///< A stream waits for an event.
  Worksharing, ///< Tells a thread of an OpenMP team which work is its own.
  Meeting,     ///< A barrier of such a team.
  Lock,        ///< Takes or leaves a lock.
  Broadcast,   ///< Returns to a team what one of its threads gives as the first argument.
  Map,         ///< A linear map from derivatives to derivatives. See runtime/host/Maps.h.
  Message,     ///< The same, to or from other processes.
  Receive,     ///< A message whose destination is written at some later message.
  Primal,      ///< Computes the values that go with some maps, and leaves derivatives to those.
  Query,       ///< Whether its argument may lead to active numbers.
  Raised,      ///< Prepare turns it into other calls.
  Refused      ///< Can't be part of a derivative.
};

/// The memory that a function works on, and so the way that it reports failure.
enum class Space {
  Plain,  ///< The calling thread's own.
  Pinned, ///< Host memory of the CUDA runtime, whose calls return a status.
  Cuda    ///< Any memory that the CUDA runtime knows.
};

/// What a parameter means. An entry spells its parameters with these letters, and `-` for others.
enum Param : char {
  Dest = 'd',
  Source = 's',
  Bytes = 'n', ///< In one row, in multiples of the entry's Unit.
  Rows = 'h',  ///< One if absent.
  DestPitch = 'p',
  SourcePitch = 'q',
  FillValue = 'v',
  Direction = 'k', ///< A cudaMemcpyKind, or a runtime::Way.
  Stream = 't',
  Event = 'e',
  AddressOut = 'o',
  PitchOut = 'P',
  Symbol = 'y', ///< Stands for a device variable. A shadow has none.
  Asynchronous = 'a',
  OnTape = 'T',
  Coefficient = 'c', ///< Points to what a map reads of the primal.
  Factor = 'f',      ///< A number of the type that a map's pointers lead to.
  FloatsOf = 'F',    ///< A runtime::Layout, of which only the floats are touched.
  PointersOf = 'A',  ///< The same for the pointers.
  Written = 'w'      ///< Points to a handle, an integer or text that the function writes.
};

struct LibraryCall {
  /// Separated by spaces. A final `*` matches any ending. `std::x` matches the functions of that
  /// name and the members of that class, in libstdc++ and in libc++.
  StringRef Names;
  Role Does;
  StringRef Params = "";
  Space Memory = Space::Plain;
  uint64_t Unit = 1;                          ///< The bytes in each item that a fill counts.
  uint64_t Towards = runtime::DeviceToDevice; ///< The direction, if no parameter gives it.
  StringRef Feature = ""; ///< What a refusal calls it, if the user never wrote its name.

  static LibraryCall refused(StringRef Names, StringRef Feature) {
    LibraryCall Entry{Names, Role::Refused};
    Entry.Feature = Feature;
    return Entry;
  }

  /// The operand of \p Call that has meaning \p P, or null.
  Use *operand(CallBase &Call, Param P) const;
  Value *get(CallBase &Call, Param P) const;

  /// Whether it leaves alone some of the bytes in its rows.
  bool isMasked() const { return Params.contains(FloatsOf) || Params.contains(PointersOf); }
  /// Whether the host may have waited for the device when \p Call returns.
  bool blocksHost(const CallBase &Call) const;
  /// Whether it is the program's own, and so has no name here.
  bool isRegistered() const { return Names.empty(); }
  bool isLock() const { return Does == Role::Lock || Names.starts_with("pthread_"); }
  bool isMessage() const { return Does == Role::Message || Does == Role::Receive; }
  bool isMap() const { return Does == Role::Map || isMessage(); }
  /// Whether it fills memory from a stream.
  bool isInput() const { return Does == Role::Fill && Names.starts_with("_Z"); }
  bool ordersThreads() const { return Does == Role::Barrier || Does == Role::Fence; }
};

ArrayRef<LibraryCall> commonLibrary();
ArrayRef<LibraryCall> parallelLibrary();

/// An attribute of an indirect call that is known to carry no derivative.
constexpr StringLiteral InactiveCall = "adpass.inactive";

/// Marks a call to a map, or to a primal that goes with maps, as ordinary code from now on.
void markServed(Instruction &I);

/// The entry for the function that \p I calls, even if the module defines it; or null.
const LibraryCall *findLibraryCall(const Instruction &I);

/// Whether \p M launches kernels under a request, or copies or fills memory on CUDA streams.
bool usesStreams(const Module &M);

/// Whether \p I is a barrier for all the threads of a block.
bool isBlockBarrier(const Instruction &I);

/// The operand that names the lanes of a warp which make \p I together, or null.
Use *laneMaskOf(Instruction &I);

enum class CallKind {
  Math,    ///< Has a MathRule.
  Library, ///< Has a LibraryCall.
  Pure,    ///< Has no rule, but computes its result from values alone.
  Defined, ///< Has a body that can be differentiated.
  Opaque   ///< May do anything with what it can reach.
};

CallKind classify(const CallBase &Call);

} // namespace adpass
