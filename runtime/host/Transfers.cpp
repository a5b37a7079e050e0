// Shadow work on memory that the CUDA runtime manages.
//
// The transpose of a copy adds the destination's shadow to the source's, and clears it. Where the
// source is on the device a kernel adds, on the copy's own stream. Otherwise, or where no kernel
// can be loaded, the device's side is staged through the host. Work that touches memory which the
// host can see is waited for at once, since host code may be next in the reverse sweep.

#include "common/Copy.h"
#include "device/AddKernel.h"
#include "host/Cuda.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

namespace adpass {
extern const unsigned char AddKernelPTX[];
} // namespace adpass

namespace adpass::runtime {

namespace {
/// The shadow side of a copy or fill by the CUDA runtime.
struct Transfer {
  const Layout *Contents;
  char *Dest, *Source;
  uint64_t Bytes, Rows, DestPitch, SourcePitch;
  uint64_t Direction; ///< A cudaMemcpyKind.
  void *Stream;
  uint64_t Async;
  Tape *On;
};

/// One side of a transfer.
struct Rows {
  Rows(const Transfer &T, char *Data, size_t Pitch, uint64_t CrossingToHere)
      : T(T), Data(Data), Pitch(Pitch) {
    OnDevice = T.Direction == DeviceToDevice || T.Direction == CrossingToHere;
    HostSees = !OnDevice;
    if (cudaPointerGetAttributes) {
      PointerAttributes Found{};
      CHECKED(cudaPointerGetAttributes, &Found, Data);
      OnDevice = Found.Type == DeviceMemory || Found.Type == ManagedMemory;
      HostSees = Found.Type != DeviceMemory;
    }
  }

  const Transfer &T;
  char *Data;
  size_t Pitch;
  bool OnDevice, HostSees;
};

/// Rows that the host can work on: the rows themselves, or a copy of them.
class Staged {
public:
  explicit Staged(const Rows &R) : R(R), Data(R.Data), Pitch(R.Pitch) {
    if (!R.OnDevice)
      return;
    Pitch = R.T.Bytes;
    Data = static_cast<char *>(malloc(R.T.Rows * Pitch));
    if (!Data)
      __adpass_fail("out of memory for a copy of a device shadow");
    copy(Data, Pitch, R.Data, R.Pitch, DeviceToHost);
  }
  Staged(const Staged &) = delete;
  ~Staged() {
    if (R.OnDevice)
      free(Data);
  }

  char *row(size_t I) const { return Data + I * Pitch; }
  void writeBack() const {
    if (!R.OnDevice)
      return;
    copy(R.Data, R.Pitch, Data, Pitch, HostToDevice);
    synchronise(nullptr);
  }

private:
  void copy(char *To, size_t ToPitch, const char *From, size_t FromPitch, int Kind) const {
    if (R.T.Rows == 1)
      CHECKED(cudaMemcpy, To, From, R.T.Bytes, Kind);
    else
      CHECKED(cudaMemcpy2D, To, ToPitch, From, FromPitch, R.T.Bytes, R.T.Rows, Kind);
  }

  const Rows &R;
  char *Data;
  size_t Pitch;
};
} // namespace

static Rows destOf(const Transfer &T) { return {T, T.Dest, T.DestPitch, HostToDevice}; }
static Rows sourceOf(const Transfer &T) { return {T, T.Source, T.SourcePitch, DeviceToHost}; }

/// Whether the layout has only what the kernel can add, and so only what a fill may clear.
static bool isPlain(const Layout *L) {
  for (const Run &R : Runs{L})
    if (R.Kind != Scalar::Float && R.Kind != Scalar::Double)
      return false;
  return true;
}

/// Whether all the numbers are whole and aligned, as the kernel's atomic additions need.
static bool isAligned(const Transfer &T) {
  const uint64_t Common = reinterpret_cast<uintptr_t>(T.Dest) |
                          reinterpret_cast<uintptr_t>(T.Source) | T.Bytes | T.Contents->Period |
                          (T.Rows > 1 ? T.DestPitch | T.SourcePitch : 0);
  for (const Run &R : Runs{T.Contents})
    if ((Common | R.Offset) % sizeOf(R.Kind))
      return false;
  return true;
}

/// Clears device memory with the best function that the program has.
static void clearBytes(char *Data, size_t Bytes, void *Stream, bool Async) {
  if ((Async || Stream) && cudaMemsetAsync)
    return CHECKED(cudaMemsetAsync, Data, 0, Bytes, Stream);
  synchronise(Stream);
  if (cudaMemset)
    return CHECKED(cudaMemset, Data, 0, Bytes);
  static const char Zeros[1024] = {};
  for (size_t Done = 0; Done < Bytes; Done += sizeof Zeros)
    CHECKED(cudaMemcpy, Data + Done, Zeros,
            Bytes - Done < sizeof Zeros ? Bytes - Done : sizeof Zeros, HostToDevice);
}

using RowFunction = void(const Layout *, char *Dest, char *Source, size_t Bytes);

static void applyOnHost(RowFunction *Apply, const Rows &Dest, const Rows &Source,
                        bool WritesSource) {
  const Transfer &T = Dest.T;
  synchronise(T.Stream);
  const Staged To(Dest), From(Source);
  for (size_t I = 0; I < T.Rows; ++I)
    Apply(T.Contents, To.row(I), From.row(I), T.Bytes);
  To.writeBack();
  if (WritesSource)
    From.writeBack();
}

static void clear(const Rows &R) {
  const Transfer &T = R.T;
  if (!R.OnDevice) {
    synchronise(T.Stream);
    for (size_t I = 0; I < T.Rows; ++I)
      memset(R.Data + I * R.Pitch, 0, T.Bytes);
  } else if (T.Rows > 1) {
    CHECKED(cudaMemset2DAsync, R.Data, R.Pitch, 0, T.Bytes, T.Rows, T.Stream);
  } else {
    clearBytes(R.Data, T.Bytes, T.Stream, T.Async);
  }
}

/// The runtime's kernel, or null if it can't be loaded.
static void *addKernel() {
  static pthread_once_t Once = PTHREAD_ONCE_INIT;
  static void *Kernel;
  pthread_once(&Once, [] {
    void *Library = nullptr;
    if (cudaLibraryLoadData && cudaLibraryGetKernel &&
        (cudaLibraryLoadData(&Library, AddKernelPTX, nullptr, nullptr, 0, nullptr, nullptr, 0) ||
         cudaLibraryGetKernel(&Kernel, Library, "__adpass_add"))) {
      Kernel = nullptr;
      cudaGetLastError();
    }
  });
  return Kernel;
}

static void addOnDevice(const Rows &Dest, const Rows &Source) {
  constexpr uint64_t Threads = 256, MostBlocks = 1 << 16;
  const Transfer &T = Dest.T;
  const Layout &L = *T.Contents;
  AddJob Job{Source.Data, Dest.Data, Source.Pitch, Dest.Pitch, T.Rows, T.Bytes, 1, L.Period, {}};
  void *Uploaded = nullptr;
  if (!Dest.OnDevice) {
    CHECKED(cudaMallocAsync, &Uploaded, T.Rows * T.Bytes, T.Stream);
    if (T.Rows == 1)
      CHECKED(cudaMemcpyAsync, Uploaded, Dest.Data, T.Bytes, HostToDevice, T.Stream);
    else
      CHECKED(cudaMemcpy2DAsync, Uploaded, T.Bytes, Dest.Data, Dest.Pitch, T.Bytes, T.Rows,
              HostToDevice, T.Stream);
    Job.From = static_cast<char *>(Uploaded);
    Job.FromPitch = T.Bytes;
  }
  for (const Run &R : Runs{&L}) {
    Job.First = R;
    Job.Rounds = R.Offset < L.Prefix ? 1 : T.Bytes / L.Period + 1;
    const uint64_t Blocks = T.Rows * Job.Rounds * R.Count / Threads + 1;
    const Dim3 Grid{static_cast<unsigned>(Blocks < MostBlocks ? Blocks : MostBlocks), 1, 1};
    void *Args[] = {&Job};
    CHECKED(cudaLaunchKernel, addKernel(), Grid, Dim3{Threads, 1, 1}, Args, 0, T.Stream);
  }
  if (Uploaded)
    CHECKED(cudaFreeAsync, Uploaded, T.Stream);
}

/// Orders the adjoint that was just put on a stream before what follows in the reverse sweep.
static void conclude(const Transfer &T, bool HostSees) {
  if (HostSees)
    synchronise(T.Stream);
  else
    notePending(T.On, T.Stream);
}

static void copyAdjoint(const Transfer &T) {
  if (T.Dest == T.Source)
    return;
  const Rows Dest = destOf(T), Source = sourceOf(T);
  const bool ByKernel = Source.OnDevice && isPlain(T.Contents) && isAligned(T) && addKernel();
  // Only atomic additions may overlap with those of other streams.
  if (!T.Async || Source.HostSees || !ByKernel)
    __adpass_cuda_settle(T.On);
  if (!ByKernel)
    return applyOnHost(__adpass_copy_adjoint, Dest, Source, true);
  addOnDevice(Dest, Source);
  clear(Dest);
  conclude(T, Dest.HostSees || Source.HostSees);
}

static void zeroAdjoint(const Transfer &T) {
  const Rows Dest = destOf(T);
  if (!T.Async)
    __adpass_cuda_settle(T.On);
  if (!isPlain(T.Contents))
    return applyOnHost(__adpass_zero_adjoint, Dest, Dest, false);
  clear(Dest);
  conclude(T, Dest.HostSees);
}

/// Clears the tangents where a constant was copied to.
static void zero(const Transfer &T) {
  clear(destOf(T));
  if (!T.Async)
    synchronise(T.Stream);
}

static void copyPointers(const Transfer &T) {
  applyOnHost(__adpass_copy_pointers, destOf(T), sourceOf(T), false);
}

/// The source is the primal's destination here, so it lies where the destination does.
static void adoptPointers(const Transfer &T) {
  applyOnHost(__adpass_copy_pointers, destOf(T), {T, T.Source, T.DestPitch, HostToDevice}, false);
}

// Generated code passes the members one by one, so that a derivative of it can see them.
#define EXPORT(Name, Function)                                                                     \
  ADPASS_API void __adpass_cuda_##Name(const Layout *L, char *Dest, char *Source, uint64_t Bytes,  \
                                       uint64_t Rows, uint64_t DestPitch, uint64_t SourcePitch,    \
                                       uint64_t Kind, void *Stream, uint64_t Async, Tape *On) {    \
    if (Bytes && Rows)                                                                             \
      Function({L, Dest, Source, Bytes, Rows, DestPitch, SourcePitch, Kind, Stream, Async, On});   \
  }

EXPORT(copy_adjoint, copyAdjoint)
EXPORT(zero_adjoint, zeroAdjoint)
EXPORT(zero, zero)
EXPORT(copy_pointers, copyPointers)
EXPORT(adopt_pointers, adoptPointers)

/// Clears a new allocation. One that isn't ordered by a stream may be used on any, so it is
/// awaited.
ADPASS_API void __adpass_cuda_clear_shadow(char *Shadow, size_t Bytes, void *Stream, int Async) {
  if (!Bytes)
    return;
  clearBytes(Shadow, Bytes, Stream, Async);
  if (!Async)
    synchronise(Stream);
}

/// The pitch of an allocation and its shadow, or zero if they have no width.
ADPASS_API size_t __adpass_cuda_common_pitch(const size_t *Primal, const size_t *Shadow,
                                             size_t Width) {
  if (Width && *Primal != *Shadow)
    __adpass_fail("cudaMallocPitch gave a shadow another pitch than its primal");
  return Width ? *Primal : 0;
}

} // namespace adpass::runtime
