//===- BlockApi.cpp - Calls on three dimensions, or with a struct ---------===//

#include "runtime/Api.h"
#include "runtime/Copies.h"

using namespace adpass::emu;

namespace {

/// cudaPos and cudaExtent.
struct Triple {
  size_t X, Y, Z;
};

/// cudaPitchedPtr.
struct Pitched {
  char *Data;
  size_t Pitch, Width, Height;
};

/// One end of a copy. It is also how the runtime's structs start each of theirs, after an array.
struct End {
  Triple At;
  Pitched In;

  bool holds(Triple Size) const {
    return At.X + Size.X <= In.Pitch && (At.Z + Size.Z <= 1 || At.Y + Size.Y <= In.Height);
  }
  Rows slice(size_t Index, Triple Size) const {
    return {In.Data + At.X + (At.Y + (At.Z + Index) * In.Height) * In.Pitch, In.Pitch, Size.X,
            Size.Y};
  }
};

/// cudaMemcpy3DParms.
struct RuntimeCopy {
  void *FromArray;
  End From;
  void *ToArray;
  End To;
  Triple Size;
  Direction Kind;
};

/// cudaMemcpy3DPeerParms.
struct RuntimePeerCopy {
  void *FromArray;
  End From;
  int FromDevice;
  void *ToArray;
  End To;
  int ToDevice;
  Triple Size;
};

/// A CUDA array is pitched memory here.
struct DriverAddress {
  enum : int { InHost = 1, InDevice, InArray, InEither } Type;
  char *Host, *Device;
  Pitched *Array;

  Pitched resolve(size_t Pitch, size_t Height) const {
    return Type == InArray ? *Array : Pitched{Type == InHost ? Host : Device, Pitch, 0, Height};
  }
};

struct DriverEnd2D {
  size_t X, Y;
  DriverAddress In;
  size_t Pitch;

  End resolve() const { return {{X, Y, 0}, In.resolve(Pitch, 0)}; }
};

struct DriverEnd3D {
  Triple At;
  size_t Level;
  DriverAddress In;
  Context *Owner;
  size_t Pitch, Height;

  End resolve() const { return {At, In.resolve(Pitch, Height)}; }
};

/// CUDA_MEMCPY2D.
struct DriverCopy2D {
  DriverEnd2D From, To;
  size_t Width, Height;

  Triple size() const { return {Width, Height, 1}; }
};

/// CUDA_MEMCPY3D and CUDA_MEMCPY3D_PEER.
struct DriverCopy3D {
  DriverEnd3D From, To;
  Triple Size;

  Triple size() const { return Size; }
};

/// CUDA_ARRAY_DESCRIPTOR.
struct ArrayShape {
  size_t Width, Height;
  unsigned Format, Channels;
};

} // namespace

template <class Body> static Status forSlices(size_t Count, const Body &Run) {
  Status Outcome = Status::Success;
  for (size_t Index = 0; Index < Count && Outcome == Status::Success; ++Index)
    Outcome = Run(Index);
  return Outcome;
}

static Status copyBlock(const End &To, const End &From, Triple Size, Direction Kind, Stream *Handle,
                        bool IsAsync) {
  return apiCall([&] {
    if (!To.holds(Size) || !From.holds(Size))
      return Status::InvalidValue;
    return forSlices(Size.Z, [&](size_t Index) {
      return copy(To.slice(Index, Size), From.slice(Index, Size), Kind, Handle, IsAsync);
    });
  });
}

static Status fillBlock(const End &To, unsigned Byte, Triple Size, Stream *Handle, bool IsAsync) {
  return apiCall([&] {
    if (!To.holds(Size))
      return Status::InvalidValue;
    return forSlices(
        Size.Z, [&](size_t Index) { return fill(To.slice(Index, Size), {Byte}, Handle, IsAsync); });
  });
}

template <class Copy> static Status driverCopy(const Copy &Given, Stream *Handle, bool IsAsync) {
  const bool ToHost = Given.To.In.Type == DriverAddress::InHost;
  const bool FromHost = Given.From.In.Type == DriverAddress::InHost;
  auto Kind = static_cast<Direction>(2 * !FromHost + !ToHost);
  if (Given.To.In.Type == DriverAddress::InEither || Given.From.In.Type == DriverAddress::InEither)
    Kind = Direction::Default;
  return AS_DRIVER(
      copyBlock(Given.To.resolve(), Given.From.resolve(), Given.size(), Kind, Handle, IsAsync));
}

EMU_EXPORT Status cudaMalloc3D(Pitched *Result, Triple Size) {
  size_t Height = 0;
  if (__builtin_mul_overflow(Size.Y, Size.Z, &Height))
    Height = SIZE_MAX;
  *Result = {nullptr, 0, Size.X, Size.Y};
  return cudaMallocPitch(reinterpret_cast<void **>(&Result->Data), &Result->Pitch, Size.X, Height);
}

EMU_TRANSFER(cudaMemset3D, cudaMemset3DAsync, fillBlock({{}, To}, Byte, Size, Handle, IsAsync),
             Pitched To, unsigned Byte, Triple Size)
EMU_TRANSFER(cudaMemcpy3D, cudaMemcpy3DAsync,
             copyBlock(Given->To, Given->From, Given->Size, Given->Kind, Handle, IsAsync),
             const RuntimeCopy *Given)
EMU_TRANSFER(cudaMemcpy3DPeer, cudaMemcpy3DPeerAsync,
             copyBlock(Given->To, Given->From, Given->Size, Direction::DeviceToDevice, Handle,
                       IsAsync),
             const RuntimePeerCopy *Given)

EMU_TRANSFER(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, driverCopy(*Given, Handle, IsAsync),
             const DriverCopy2D *Given)
EMU_TRANSFER(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, driverCopy(*Given, Handle, IsAsync),
             const DriverCopy3D *Given)
EMU_TRANSFER(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, driverCopy(*Given, Handle, IsAsync),
             const DriverCopy3D *Given)
EMU_DRIVER(cuMemcpy2DUnaligned_v2, cuMemcpy2D_v2(Given), const DriverCopy2D *Given)
EMU_DRIVER(cuMemcpy2DUnaligned_v2_ptds, cuMemcpy2D_v2_ptds(Given), const DriverCopy2D *Given)

/// Every channel has room for four bytes, whatever the format.
EMU_EXPORT Status cuArrayCreate_v2(Pitched **Result, const ArrayShape *Shape) {
  Pitched Made{};
  const Triple Size = {Shape->Width * Shape->Channels * 4, Shape->Height ? Shape->Height : 1, 1};
  const Status Outcome = AS_DRIVER(cudaMalloc3D(&Made, Size));
  if (Outcome == Status::Success)
    *Result = new Pitched(Made);
  return Outcome;
}

EMU_EXPORT Status cuArrayDestroy(Pitched *Array) {
  const std::unique_ptr<Pitched> Gone(Array);
  return AS_DRIVER(cudaFree(Gone->Data));
}
