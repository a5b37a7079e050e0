#include "host/Rows.h"

#include "host/Driver.h"

#include <stdlib.h>
#include <string.h>

namespace adpass::runtime {

static int currentDevice() {
  int Device = 0;
  if (cudaGetDevice || cuCtxGetDevice)
    CHECKED_EITHER(cudaGetDevice, &Device);
  return Device;
}

namespace {
/// Makes the owner of foreign rows current, and waits for all its work on the way in and out.
class Visit {
public:
  explicit Visit(const Rows &R) : R(R) {
    if (!R.Foreign)
      return;
    Home = currentDevice();
    R.Context ? CHECKED(cuCtxPushCurrent_v2, R.Context) : CHECKED(cudaSetDevice, R.Device);
    wait();
  }
  Visit(const Visit &) = delete;
  ~Visit() {
    if (!R.Foreign)
      return;
    wait();
    void *Left = nullptr;
    R.Context ? CHECKED(cuCtxPopCurrent_v2, &Left) : CHECKED(cudaSetDevice, Home);
  }

private:
  static void wait() { CHECKED_EITHER(cudaDeviceSynchronize); }

  const Rows &R;
  int Home = 0;
};
} // namespace

/// The type of the memory of \p R, as the runtime numbers them. Only the driver knows its context.
static int askDriver(Rows &R) {
  unsigned Type = 0, Managed = 0;
  PointerAttribute Questions[] = {MemoryTypeOf, IsManaged, DeviceOf, ContextOf};
  void *Answers[] = {&Type, &Managed, &R.Device, &R.Context};
  CHECKED(cuPointerGetAttributes, 4, Questions, Answers, R.Data);
  return Managed ? ManagedMemory : Type == InDevice ? DeviceMemory : 0;
}

static int askRuntime(Rows &R) {
  PointerAttributes Found{};
  CHECKED(cudaPointerGetAttributes, &Found, R.Data);
  R.Device = Found.Device;
  return Found.Type;
}

Rows::Rows(const Transfer &T, char *Data, size_t Pitch, uint64_t CrossingToHere)
    : T(T), Data(Data), Pitch(Pitch) {
  const bool Said = T.Direction == DeviceToDevice || T.Direction == CrossingToHere;
  const int Type = cuPointerGetAttributes     ? askDriver(*this)
                   : cudaPointerGetAttributes ? askRuntime(*this)
                   : Said                     ? DeviceMemory
                                              : 0;
  OnDevice = Type == DeviceMemory || Type == ManagedMemory;
  HostSees = Type != DeviceMemory;
  if (HostSees)
    return;
  void *Current = nullptr;
  if (Context)
    CHECKED(cuCtxGetCurrent, &Current);
  Foreign = Context ? Context != Current : Device != currentDevice();
}

void clearBytes(char *Data, size_t Bytes, void *Stream, bool Async) {
  if ((Async || Stream) && (cudaMemsetAsync || cuMemsetD8Async))
    return CHECKED_EITHER(cudaMemsetAsync, Data, 0, Bytes, Stream);
  synchronise(Stream);
  if (cudaMemset || cuMemsetD8_v2)
    return CHECKED_EITHER(cudaMemset, Data, 0, Bytes);
  static const char Zeros[1024] = {};
  for (size_t Done = 0; Done < Bytes; Done += sizeof Zeros)
    CHECKED_EITHER(cudaMemcpy, Data + Done, Zeros,
                   Bytes - Done < sizeof Zeros ? Bytes - Done : sizeof Zeros, HostToDevice);
}

void Rows::clear() const {
  if (!OnDevice || Foreign)
    synchronise(T.Stream);
  const Visit Owner(*this);
  void *Stream = Foreign ? nullptr : T.Stream;
  if (!OnDevice)
    for (size_t I = 0; I < T.Rows; ++I)
      memset(Data + I * Pitch, 0, T.Bytes);
  else if (T.Rows > 1)
    CHECKED_EITHER(cudaMemset2DAsync, Data, Pitch, 0, T.Bytes, T.Rows, Stream);
  else
    clearBytes(Data, T.Bytes, Stream, T.Async);
}

Staged::Staged(const Rows &R) : R(R), Data(R.Data), Pitch(R.Pitch) {
  if (!R.OnDevice)
    return;
  Pitch = R.T.Bytes;
  Data = static_cast<char *>(malloc(R.T.Rows * Pitch));
  if (!Data)
    __adpass_fail("out of memory for a copy of a device shadow");
  const Visit Owner(R);
  copy(Data, Pitch, R.Data, R.Pitch, DeviceToHost);
}

Staged::~Staged() {
  if (R.OnDevice)
    free(Data);
}

void Staged::writeBack() const {
  if (!R.OnDevice)
    return;
  const Visit Owner(R);
  copy(R.Data, R.Pitch, Data, Pitch, HostToDevice);
  synchronise(nullptr);
}

void Staged::copy(char *To, size_t ToPitch, const char *From, size_t FromPitch, int Kind) const {
  if (R.T.Rows == 1)
    CHECKED_EITHER(cudaMemcpy, To, From, R.T.Bytes, Kind);
  else
    CHECKED_EITHER(cudaMemcpy2D, To, ToPitch, From, FromPitch, R.T.Bytes, R.T.Rows, Kind);
}

} // namespace adpass::runtime
