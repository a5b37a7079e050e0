//===- CopyApi.cpp - The runtime API that copies and fills ----------------===//
//
// Every form is a two-dimensional operation on a stream. The host waits only where CUDA says that
// it does. So cudaMemset and a cudaMemcpy to the device from the device or from pageable memory may
// return before they are done, while an "asynchronous" copy to pageable memory is done on return.
// A pageable source is read at the call.
//
//===----------------------------------------------------------------------===//

#include "runtime/Memory.h"
#include "runtime/Registry.h"
#include "runtime/Streams.h"

#include <cstdio>
#include <cstring>

using namespace adpass::emu;

namespace {

/// The values of cudaMemcpyKind.
enum class Direction : unsigned { HostToHost, HostToDevice, DeviceToHost, DeviceToDevice, Default };

enum class Side : uint8_t { Pageable, Pinned, Managed, Device, Invalid };

struct Rows {
  const void *Start;
  size_t Pitch, Width, Height;

  char *row(size_t Index) const { return instance<Memory>().storageOf(Start) + Index * Pitch; }
  Side side() const;
};

} // namespace

Side Rows::side() const {
  const Allocation *Found = instance<Memory>().find(Start);
  if (!Found)
    return !Start || instance<Memory>().inDeviceRange(Start) ? Side::Invalid : Side::Pageable;
  if (!Found->holds(reinterpret_cast<uintptr_t>(Start), (Height - 1) * Pitch + Width))
    return Side::Invalid;
  if (Found->From == Origin::Pinned)
    return Side::Pinned;
  return Found->From == Origin::Managed ? Side::Managed : Side::Device;
}

/// Checks, when queued work runs, that another stream has not freed its memory.
static bool isStillLive(const Rows &Region) {
  if (Region.side() != Side::Invalid)
    return true;
  std::fprintf(stderr, "adpass-emu: error: a copy or fill at %p runs after its memory is freed\n",
               Region.Start);
  StickyStatus = Status::IllegalAddress;
  return false;
}

static void copyNow(const Rows &To, const Rows &From) {
  if (isStillLive(To) && isStillLive(From))
    for (size_t Row = 0; Row < To.Height; ++Row)
      std::memmove(To.row(Row), From.row(Row), To.Width);
}

/// Hardware forgives some wrong directions, but CUDA leaves them all undefined.
static bool agrees(Side Actual, Direction Kind, Direction OtherOnDevice) {
  if (Actual == Side::Invalid)
    return false;
  bool SaysDevice = Kind == Direction::DeviceToDevice || Kind == OtherOnDevice;
  return Kind == Direction::Default || Actual != (SaysDevice ? Side::Pageable : Side::Device);
}

static Status copy(Rows To, Rows From, Direction Kind, Stream *Handle, bool IsAsync) {
  return streamCall(Handle, [&](Stream &Queue) {
    if (Kind > Direction::Default)
      return Status::InvalidMemcpyDirection;
    if (!To.Width || !To.Height)
      return Status::Success;
    if (To.Width > To.Pitch || From.Width > From.Pitch)
      return Status::InvalidPitchValue;
    Side Target = To.side(), Source = From.side();
    if (!agrees(Target, Kind, Direction::HostToDevice) ||
        !agrees(Source, Kind, Direction::DeviceToHost))
      return Status::InvalidValue;

    auto &All = instance<Streams>();
    if (Source == Side::Pageable && Target == Side::Device) {
      if (!IsAsync)
        finish(All.enqueue(Queue));
      std::vector<char> Staged(From.Width * From.Height);
      copyNow({Staged.data(), From.Width, From.Width, From.Height}, From);
      All.enqueue(Queue, [To, Staged = std::move(Staged)] {
        copyNow(To, {Staged.data(), To.Width, To.Width, To.Height});
      });
      return Status::Success;
    }
    TaskRef Copying = All.enqueue(Queue, [To, From] { copyNow(To, From); });
    bool UsesPageable = Target == Side::Pageable || Source == Side::Pageable;
    bool WithinHost = Target == Side::Pinned && Source == Side::Pinned;
    bool WithinDevice = Target == Side::Device && Source == Side::Device;
    if (UsesPageable || WithinHost || (!IsAsync && !WithinDevice))
      finish(Copying);
    return Status::Success;
  });
}

static Status fill(Rows To, int Byte, Stream *Handle, bool IsAsync) {
  return streamCall(Handle, [&](Stream &Queue) {
    if (!To.Width || !To.Height)
      return Status::Success;
    Side Target = To.side();
    if (To.Width > To.Pitch || Target == Side::Invalid || Target == Side::Pageable)
      return Status::InvalidValue;
    TaskRef Filling = instance<Streams>().enqueue(Queue, [To, Byte] {
      if (isStillLive(To))
        for (size_t Row = 0; Row < To.Height; ++Row)
          std::memset(To.row(Row), Byte, To.Width);
    });
    if (!IsAsync && Target == Side::Pinned)
      finish(Filling);
    return Status::Success;
  });
}

static Rows line(const void *Start, size_t Bytes) { return {Start, Bytes, Bytes, 1}; }

template <class Body> static Status symbolCall(const void *Symbol, const Body &Run) {
  return apiCall([&] {
    const auto &Variables = instance<Registry>().Variables;
    auto Found = Variables.find(Symbol);
    return Found == Variables.end() ? Status::InvalidSymbol : Run(*Found->second);
  });
}

static Status copySymbol(const void *Symbol, size_t Offset, Rows Other, bool ToSymbol,
                         Direction Kind, Stream *Handle, bool IsAsync) {
  return symbolCall(Symbol, [&](const Variable &Found) {
    if (Offset > Found.Bytes || Other.Width > Found.Bytes - Offset)
      return Status::InvalidValue;
    Rows Part = line(Found.Address + Offset, Other.Width);
    return copy(ToSymbol ? Part : Other, ToSymbol ? Other : Part, Kind, Handle, IsAsync);
  });
}

EMU_EXPORT Status cudaMemcpy(void *To, const void *From, size_t Bytes, Direction Kind) {
  return copy(line(To, Bytes), line(From, Bytes), Kind, nullptr, /*IsAsync=*/false);
}

EMU_EXPORT Status cudaMemcpyAsync(void *To, const void *From, size_t Bytes, Direction Kind,
                                  Stream *Handle) {
  return copy(line(To, Bytes), line(From, Bytes), Kind, Handle, /*IsAsync=*/true);
}

EMU_EXPORT Status cudaMemcpy2D(void *To, size_t ToPitch, const void *From, size_t FromPitch,
                               size_t Width, size_t Height, Direction Kind) {
  return copy({To, ToPitch, Width, Height}, {From, FromPitch, Width, Height}, Kind, nullptr,
              /*IsAsync=*/false);
}

EMU_EXPORT Status cudaMemcpy2DAsync(void *To, size_t ToPitch, const void *From, size_t FromPitch,
                                    size_t Width, size_t Height, Direction Kind, Stream *Handle) {
  return copy({To, ToPitch, Width, Height}, {From, FromPitch, Width, Height}, Kind, Handle,
              /*IsAsync=*/true);
}

EMU_EXPORT Status cudaMemset(void *To, int Byte, size_t Bytes) {
  return fill(line(To, Bytes), Byte, nullptr, /*IsAsync=*/false);
}

EMU_EXPORT Status cudaMemsetAsync(void *To, int Byte, size_t Bytes, Stream *Handle) {
  return fill(line(To, Bytes), Byte, Handle, /*IsAsync=*/true);
}

EMU_EXPORT Status cudaMemset2D(void *To, size_t Pitch, int Byte, size_t Width, size_t Height) {
  return fill({To, Pitch, Width, Height}, Byte, nullptr, /*IsAsync=*/false);
}

EMU_EXPORT Status cudaMemset2DAsync(void *To, size_t Pitch, int Byte, size_t Width, size_t Height,
                                    Stream *Handle) {
  return fill({To, Pitch, Width, Height}, Byte, Handle, /*IsAsync=*/true);
}

EMU_EXPORT Status cudaMemcpyToSymbol(const void *Symbol, const void *From, size_t Bytes,
                                     size_t Offset, Direction Kind) {
  return copySymbol(Symbol, Offset, line(From, Bytes), /*ToSymbol=*/true, Kind, nullptr,
                    /*IsAsync=*/false);
}

EMU_EXPORT Status cudaMemcpyToSymbolAsync(const void *Symbol, const void *From, size_t Bytes,
                                          size_t Offset, Direction Kind, Stream *Handle) {
  return copySymbol(Symbol, Offset, line(From, Bytes), /*ToSymbol=*/true, Kind, Handle,
                    /*IsAsync=*/true);
}

EMU_EXPORT Status cudaMemcpyFromSymbol(void *To, const void *Symbol, size_t Bytes, size_t Offset,
                                       Direction Kind) {
  return copySymbol(Symbol, Offset, line(To, Bytes), /*ToSymbol=*/false, Kind, nullptr,
                    /*IsAsync=*/false);
}

EMU_EXPORT Status cudaMemcpyFromSymbolAsync(void *To, const void *Symbol, size_t Bytes,
                                            size_t Offset, Direction Kind, Stream *Handle) {
  return copySymbol(Symbol, Offset, line(To, Bytes), /*ToSymbol=*/false, Kind, Handle,
                    /*IsAsync=*/true);
}

EMU_EXPORT Status cudaGetSymbolAddress(void **Result, const void *Symbol) {
  return symbolCall(Symbol, [&](const Variable &Found) {
    *Result = Found.Address;
    return Status::Success;
  });
}

EMU_EXPORT Status cudaGetSymbolSize(size_t *Result, const void *Symbol) {
  return symbolCall(Symbol, [&](const Variable &Found) {
    *Result = Found.Bytes;
    return Status::Success;
  });
}
