//===- CopyApi.cpp - The runtime API that copies and fills ----------------===//

#include "runtime/Copies.h"
#include "runtime/Registry.h"

using namespace adpass::emu;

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

static Status copyPeer(Rows To, int ToDevice, Rows From, int FromDevice, Stream *Handle,
                       bool IsAsync) {
  return apiCall([&] {
    if (!primaryContext(ToDevice) || !primaryContext(FromDevice))
      return Status::InvalidDevice;
    return copy(To, From, Direction::DeviceToDevice, Handle, IsAsync);
  });
}

EMU_TRANSFER(cudaMemcpy, cudaMemcpyAsync,
             copy(line(To, Bytes), line(From, Bytes), Kind, Handle, IsAsync), void *To,
             const void *From, size_t Bytes, Direction Kind)

EMU_TRANSFER(cudaMemcpy2D, cudaMemcpy2DAsync,
             copy({To, ToPitch, Width, Height}, {From, FromPitch, Width, Height}, Kind, Handle,
                  IsAsync),
             void *To, size_t ToPitch, const void *From, size_t FromPitch, size_t Width,
             size_t Height, Direction Kind)

EMU_TRANSFER(cudaMemcpyPeer, cudaMemcpyPeerAsync,
             copyPeer(line(To, Bytes), ToDevice, line(From, Bytes), FromDevice, Handle, IsAsync),
             void *To, int ToDevice, const void *From, int FromDevice, size_t Bytes)

EMU_TRANSFER(cudaMemset, cudaMemsetAsync, fill(line(To, Bytes), {Byte}, Handle, IsAsync), void *To,
             unsigned Byte, size_t Bytes)

EMU_TRANSFER(cudaMemset2D, cudaMemset2DAsync,
             fill({To, Pitch, Width, Height}, {Byte}, Handle, IsAsync), void *To, size_t Pitch,
             unsigned Byte, size_t Width, size_t Height)

EMU_TRANSFER(cudaMemcpyToSymbol, cudaMemcpyToSymbolAsync,
             copySymbol(Symbol, Offset, line(From, Bytes), /*ToSymbol=*/true, Kind, Handle,
                        IsAsync),
             const void *Symbol, const void *From, size_t Bytes, size_t Offset, Direction Kind)

EMU_TRANSFER(cudaMemcpyFromSymbol, cudaMemcpyFromSymbolAsync,
             copySymbol(Symbol, Offset, line(To, Bytes), /*ToSymbol=*/false, Kind, Handle, IsAsync),
             void *To, const void *Symbol, size_t Bytes, size_t Offset, Direction Kind)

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
