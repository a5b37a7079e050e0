// CUDA's copies that take a struct of parameters, and one form to which they all convert.
#pragma once

#include "host/Cuda.h"

namespace adpass::runtime {

/// One end of a copy.
struct End {
  char *Data; ///< Null for a CUDA array.
  size_t X, Y, Z, Pitch, Height;
  /// What the entry point wants to know besides: a direction, device or type of memory; a context.
  int Tag;
  void *Context;
};

/// A copy of slices of rows.
struct Block {
  End To, From;
  size_t Bytes, Rows, Slices;
};

/// cudaPitchedPtr.
struct Pitched {
  char *Data;
  size_t Pitch, Width, Height;
};

/// cudaExtent.
struct Extent {
  size_t Bytes, Rows, Slices;
};

struct RuntimeEnd {
  void *Array;
  size_t X, Y, Z;
  Pitched Linear;

  static RuntimeEnd of(const End &E) {
    return {nullptr, E.X, E.Y, E.Z, {E.Data, E.Pitch, E.Pitch, E.Height}};
  }
  End read(int Tag) const {
    return {Array ? nullptr : Linear.Data, X, Y, Z, Linear.Pitch, Linear.Height, Tag, nullptr};
  }
};

/// cudaMemcpy3DParms.
struct Runtime3D {
  RuntimeEnd From, To;
  Extent Size;
  int Direction;

  static Runtime3D of(const Block &B) {
    return {RuntimeEnd::of(B.From), RuntimeEnd::of(B.To), {B.Bytes, B.Rows, B.Slices}, B.To.Tag};
  }
  Block read() const {
    return {To.read(Direction), From.read(0), Size.Bytes, Size.Rows, Size.Slices};
  }
};

/// cudaMemcpy3DPeerParms.
struct RuntimePeer {
  RuntimeEnd From;
  int FromDevice;
  RuntimeEnd To;
  int ToDevice;
  Extent Size;

  static RuntimePeer of(const Block &B) {
    return {RuntimeEnd::of(B.From), B.From.Tag, RuntimeEnd::of(B.To), B.To.Tag,
            Extent{B.Bytes, B.Rows, B.Slices}};
  }
  Block read() const {
    return {To.read(ToDevice), From.read(FromDevice), Size.Bytes, Size.Rows, Size.Slices};
  }
};

/// The values of CUmemorytype.
enum DriverMemory : int { InHost = 1, InDevice, InArray, InEither };

/// The driver reads the one field that the type selects.
struct DriverAddress {
  int Type;
  char *Host, *Device;
  void *Array;

  static DriverAddress of(const End &E) { return {E.Tag, E.Data, E.Data, nullptr}; }
  char *data() const { return Type == InHost ? Host : Type == InArray ? nullptr : Device; }
};

/// CUDA_MEMCPY2D.
struct Driver2D {
  struct Side {
    size_t X, Y;
    DriverAddress At;
    size_t Pitch;

    static Side of(const End &E) { return {E.X, E.Y, DriverAddress::of(E), E.Pitch}; }
    End read() const { return {At.data(), X, Y, 0, Pitch, 0, At.Type, nullptr}; }
  } From, To;
  size_t Bytes, Rows;

  static Driver2D of(const Block &B) { return {Side::of(B.From), Side::of(B.To), B.Bytes, B.Rows}; }
  Block read() const { return {To.read(), From.read(), Bytes, Rows, 1}; }
};

/// CUDA_MEMCPY3D_PEER, and CUDA_MEMCPY3D, which has null in place of the contexts.
struct Driver3D {
  struct Side {
    size_t X, Y, Z, Level;
    DriverAddress At;
    void *Context;
    size_t Pitch, Height;

    static Side of(const End &E) {
      return {E.X, E.Y, E.Z, 0, DriverAddress::of(E), E.Context, E.Pitch, E.Height};
    }
    End read() const { return {At.data(), X, Y, Z, Pitch, Height, At.Type, Context}; }
  } From, To;
  Extent Size;

  static Driver3D of(const Block &B) {
    return {Side::of(B.From), Side::of(B.To), {B.Bytes, B.Rows, B.Slices}};
  }
  Block read() const { return {To.read(), From.read(), Size.Bytes, Size.Rows, Size.Slices}; }
};

// Each entry point and its struct. A queued one also takes a stream.
// clang-format off
#define BLOCK_COPIES(BLOCKING, QUEUED)                                                             \
  BLOCKING(cudaMemcpy3D, Runtime3D)           BLOCKING(cudaMemcpy3D_ptds, Runtime3D)               \
  BLOCKING(cudaMemcpy3DPeer, RuntimePeer)     BLOCKING(cudaMemcpy3DPeer_ptds, RuntimePeer)         \
  BLOCKING(cuMemcpy2D_v2, Driver2D)           BLOCKING(cuMemcpy2D_v2_ptds, Driver2D)               \
  BLOCKING(cuMemcpy2DUnaligned_v2, Driver2D)  BLOCKING(cuMemcpy2DUnaligned_v2_ptds, Driver2D)      \
  BLOCKING(cuMemcpy3D_v2, Driver3D)           BLOCKING(cuMemcpy3D_v2_ptds, Driver3D)               \
  BLOCKING(cuMemcpy3DPeer, Driver3D)          BLOCKING(cuMemcpy3DPeer_ptds, Driver3D)              \
  QUEUED(cudaMemcpy3DAsync, Runtime3D)        QUEUED(cudaMemcpy3DAsync_ptsz, Runtime3D)            \
  QUEUED(cudaMemcpy3DPeerAsync, RuntimePeer)  QUEUED(cudaMemcpy3DPeerAsync_ptsz, RuntimePeer)      \
  QUEUED(cuMemcpy2DAsync_v2, Driver2D)        QUEUED(cuMemcpy2DAsync_v2_ptsz, Driver2D)            \
  QUEUED(cuMemcpy3DAsync_v2, Driver3D)        QUEUED(cuMemcpy3DAsync_v2_ptsz, Driver3D)            \
  QUEUED(cuMemcpy3DPeerAsync, Driver3D)       QUEUED(cuMemcpy3DPeerAsync_ptsz, Driver3D)
#define BLOCK_FILLS(BLOCKING, QUEUED)                                                              \
  BLOCKING(cudaMemset3D)                      BLOCKING(cudaMemset3D_ptds)                          \
  QUEUED(cudaMemset3DAsync)                   QUEUED(cudaMemset3DAsync_ptsz)
// clang-format on

// Beside each entry point is a function that works on rows through it. Its parameters are scalars,
// so the plugin has a rule for it. The entry point is weak, but the program that calls it links it.
#define COPY_PARAMETERS                                                                            \
  char *To, size_t ToPitch, char *From, size_t FromPitch, size_t Bytes, size_t Rows, int ToTag,    \
      int FromTag, void *ToContext, void *FromContext
#define DECLARE_COPY(Name, Struct)                                                                 \
  CUDA_API int Name(const Struct *);                                                               \
  ADPASS_API int __adpass_copy_rows_##Name(COPY_PARAMETERS);
#define DECLARE_QUEUED_COPY(Name, Struct)                                                          \
  CUDA_API int Name(const Struct *, void *Stream);                                                 \
  ADPASS_API int __adpass_queue_copy_rows_##Name(COPY_PARAMETERS, void *Stream);
BLOCK_COPIES(DECLARE_COPY, DECLARE_QUEUED_COPY)

#define FILL_PARAMETERS char *To, size_t Pitch, int Byte, size_t Bytes, size_t Rows
#define DECLARE_FILL(Name)                                                                         \
  CUDA_API int Name(Pitched, int Byte, Extent);                                                    \
  ADPASS_API int __adpass_fill_rows_##Name(FILL_PARAMETERS);
#define DECLARE_QUEUED_FILL(Name)                                                                  \
  CUDA_API int Name(Pitched, int Byte, Extent, void *Stream);                                      \
  ADPASS_API int __adpass_queue_fill_rows_##Name(FILL_PARAMETERS, void *Stream);
BLOCK_FILLS(DECLARE_FILL, DECLARE_QUEUED_FILL)

CUDA_API int cudaMalloc3D(Pitched *, Extent);
ADPASS_API int __adpass_allocate_rows_cudaMalloc3D(char **Data, size_t *Pitch, size_t Bytes,
                                                   size_t Rows);

using WholeCopy = int(const void *Parameters, void *Stream);

/// Makes a copy that can't be put as rows. Stops the program if that writes to anything but an
/// array.
ADPASS_API int __adpass_cuda_copy_as_written(WholeCopy *Copy, const void *Parameters, void *Stream,
                                             bool ToArray);

/// Stops the program if the two differ. A derivative passes the shadow of active memory first.
ADPASS_API void __adpass_cuda_require_constant(const char *Shadow, const char *Primal);

} // namespace adpass::runtime
