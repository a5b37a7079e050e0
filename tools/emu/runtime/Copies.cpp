//===- Copies.cpp - Copies and fills, as work on a stream -----------------===//
//
// Every form is a two-dimensional operation on a stream. The host waits only where CUDA says that
// it does. So cudaMemset and a cudaMemcpy to the device from the device or from pageable memory may
// return before they are done, while an "asynchronous" copy to pageable memory is done on return.
// A pageable source is read at the call.
//
//===----------------------------------------------------------------------===//

#include "runtime/Copies.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

using namespace adpass::emu;

void Pattern::repeat(char *Row, size_t Width) const {
  std::memcpy(Row, &Bits, Bytes);
  for (size_t Done = Bytes; Done < Width; Done *= 2)
    std::memcpy(Row + Done, Row, std::min(Done, Width - Done));
}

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

Status adpass::emu::copy(Rows To, Rows From, Direction Kind, Stream *Handle, bool IsAsync) {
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

Status adpass::emu::fill(Rows To, Pattern Value, Stream *Handle, bool IsAsync) {
  return streamCall(Handle, [&](Stream &Queue) {
    if (!To.Width || !To.Height)
      return Status::Success;
    Side Target = To.side();
    if (To.Width > To.Pitch || Target == Side::Invalid || Target == Side::Pageable)
      return Status::InvalidValue;
    if ((reinterpret_cast<uintptr_t>(To.Start) | To.Pitch) % Value.Bytes)
      return Status::InvalidValue;
    // No context has access to a peer's memory.
    const Context *Owner = instance<Memory>().find(To.Start)->Owner;
    if (Target == Side::Device && Owner && Owner != &currentContext())
      return Status::InvalidValue;
    TaskRef Filling = instance<Streams>().enqueue(Queue, [To, Value] {
      if (isStillLive(To))
        for (size_t Row = 0; Row < To.Height; ++Row)
          Value.repeat(To.row(Row), To.Width);
    });
    if (!IsAsync && Target == Side::Pinned)
      finish(Filling);
    return Status::Success;
  });
}
