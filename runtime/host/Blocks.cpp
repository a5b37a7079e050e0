// The calls that the bodies in bodies/CudaBlocks.cpp come down to.

#include "host/Blocks.h"

namespace adpass::runtime {

template <class Struct, class... Stream>
static int copyRows(int (*Entry)(const Struct *, Stream...), COPY_PARAMETERS, Stream... Queue) {
  const Struct Parameters = Struct::of({{To, 0, 0, 0, ToPitch, Rows, ToTag, ToContext},
                                        {From, 0, 0, 0, FromPitch, Rows, FromTag, FromContext},
                                        Bytes,
                                        Rows,
                                        1});
  return Bytes && Rows ? Entry(&Parameters, Queue...) : 0;
}

#define COPY_ARGUMENTS                                                                             \
  To, ToPitch, From, FromPitch, Bytes, Rows, ToTag, FromTag, ToContext, FromContext
#define DEFINE_COPY(Name, Struct)                                                                  \
  int __adpass_copy_rows_##Name(COPY_PARAMETERS) { return copyRows(Name, COPY_ARGUMENTS); }
#define DEFINE_QUEUED_COPY(Name, Struct)                                                           \
  int __adpass_queue_copy_rows_##Name(COPY_PARAMETERS, void *Stream) {                             \
    return copyRows(Name, COPY_ARGUMENTS, Stream);                                                 \
  }
BLOCK_COPIES(DEFINE_COPY, DEFINE_QUEUED_COPY)

#define DEFINE_FILL(Name)                                                                          \
  int __adpass_fill_rows_##Name(FILL_PARAMETERS) {                                                 \
    return Bytes && Rows ? Name({To, Pitch, Bytes, Rows}, Byte, {Bytes, Rows, 1}) : 0;             \
  }
#define DEFINE_QUEUED_FILL(Name)                                                                   \
  int __adpass_queue_fill_rows_##Name(FILL_PARAMETERS, void *Stream) {                             \
    return Bytes && Rows ? Name({To, Pitch, Bytes, Rows}, Byte, {Bytes, Rows, 1}, Stream) : 0;     \
  }
BLOCK_FILLS(DEFINE_FILL, DEFINE_QUEUED_FILL)

int __adpass_allocate_rows_cudaMalloc3D(char **Data, size_t *Pitch, size_t Bytes, size_t Rows) {
  Pitched Made{};
  const int Status = cudaMalloc3D(&Made, {Bytes, Rows, 1});
  *Data = Made.Data;
  *Pitch = Made.Pitch;
  return Status;
}

int __adpass_cuda_copy_as_written(WholeCopy *Copy, const void *Parameters, void *Stream,
                                  bool ToArray) {
  const int Status = Copy(Parameters, Stream);
  if (!Status && !ToArray)
    __adpass_fail("a 2D or 3D copy from a CUDA array, or with a pitch or height too small for it, "
                  "can't be differentiated; make it outside the request");
  return Status;
}

void __adpass_cuda_require_constant(const char *Shadow, const char *Primal) {
  if (Shadow != Primal)
    __adpass_fail(
        "active memory is copied to a CUDA array, which has no shadow; use pitched memory");
}

} // namespace adpass::runtime
