// Shadow work on memory that CUDA manages.
//
// The transpose of a copy adds the destination's shadow to the source's, and clears it. Where the
// source is on the device a kernel adds, on the copy's own stream. Otherwise, or where no kernel
// can be loaded or a side is another context's, the device's side is staged through the host. Work
// that touches memory which the host can see is waited for at once, since host code may be next in
// the reverse sweep.

#include "common/Copy.h"
#include "device/AddKernel.h"
#include "host/Driver.h"
#include "host/Rows.h"

#include <pthread.h>

namespace adpass {
extern const unsigned char AddKernelPTX[];
} // namespace adpass

namespace adpass::runtime {

static Rows destOf(const Transfer &T) { return {T, T.Dest, T.DestPitch, HostToDevice}; }
static Rows sourceOf(const Transfer &T) { return {T, T.Source, T.SourcePitch, DeviceToHost}; }

/// Whether the layout has only what the kernel can add, and so only what a fill may clear.
static bool isPlain(const Layout *L) {
  for (const Run &R : Runs{L})
    if (R.Kind == Scalar::Pointer || R.Kind == Scalar::LongDouble)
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

/// The runtime's kernel, or null if it can't be loaded.
static void *addKernel() {
  static pthread_once_t Once = PTHREAD_ONCE_INIT;
  static void *Kernel;
  pthread_once(&Once, [] {
    void *Library = nullptr;
    if (!EITHER(cudaLibraryLoadData, &Library, AddKernelPTX, nullptr, nullptr, 0, nullptr, nullptr,
                0) &&
        !EITHER(cudaLibraryGetKernel, &Kernel, Library, "__adpass_add"))
      return;
    Kernel = nullptr;
    if (cudaLibraryLoadData)
      cudaGetLastError();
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
    CHECKED_EITHER(cudaMallocAsync, &Uploaded, T.Rows * T.Bytes, T.Stream);
    if (T.Rows == 1)
      CHECKED_EITHER(cudaMemcpyAsync, Uploaded, Dest.Data, T.Bytes, HostToDevice, T.Stream);
    else
      CHECKED_EITHER(cudaMemcpy2DAsync, Uploaded, T.Bytes, Dest.Data, Dest.Pitch, T.Bytes, T.Rows,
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
    CHECKED_EITHER(cudaLaunchKernel, addKernel(), Grid, Dim3{Threads, 1, 1}, Args, 0, T.Stream);
  }
  if (Uploaded)
    CHECKED_EITHER(cudaFreeAsync, Uploaded, T.Stream);
}

/// Orders the adjoint that was just put on a stream before what follows in the reverse sweep.
static void conclude(const Transfer &T, bool HostSees) {
  if (HostSees)
    synchronise(T.Stream);
  else
    __adpass_cuda_note_pending(T.On, T.Stream);
}

static void copyAdjoint(const Transfer &T) {
  if (T.Dest == T.Source)
    return;
  const Rows Dest = destOf(T), Source = sourceOf(T);
  const bool ByKernel = Source.OnDevice && !Source.Foreign && !Dest.Foreign &&
                        isPlain(T.Contents) && isAligned(T) && addKernel();
  // Only atomic additions may overlap with those of other streams.
  if (!T.Async || Source.HostSees || !ByKernel)
    __adpass_cuda_settle(T.On);
  if (!ByKernel)
    return applyOnHost(__adpass_copy_adjoint, Dest, Source, true);
  addOnDevice(Dest, Source);
  Dest.clear();
  conclude(T, Dest.HostSees || Source.HostSees);
}

static void zeroAdjoint(const Transfer &T) {
  const Rows Dest = destOf(T);
  if (!T.Async || Dest.Foreign)
    __adpass_cuda_settle(T.On);
  if (!isPlain(T.Contents))
    return applyOnHost(__adpass_zero_adjoint, Dest, Dest, false);
  Dest.clear();
  conclude(T, Dest.HostSees);
}

/// Clears the tangents where a constant was copied to.
static void zero(const Transfer &T) {
  destOf(T).clear();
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
