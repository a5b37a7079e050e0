// CUDA's calls on three dimensions, or with a struct of parameters, in terms of calls on rows.
//
// Slices that follow each other with no gap are one run of rows. Otherwise each takes a call.

#include "host/Blocks.h"

namespace adpass::runtime {

/// Whether \p E is linear memory that the rows of \p B fit in.
static bool isRegular(const End &E, const Block &B) {
  const bool OneSlice = !E.Z && B.Slices <= 1;
  // The pitch of a lone row doesn't matter here, so CUDA is left to judge it.
  const bool LoneRow = OneSlice && !E.X && !E.Y && B.Rows == 1;
  return E.Data && (LoneRow || E.X + B.Bytes <= E.Pitch) && (OneSlice || E.Y + B.Rows <= E.Height);
}

static char *startOf(const End &E, size_t Slice) {
  return E.Data + E.X + (E.Y + (E.Z + Slice) * E.Height) * E.Pitch;
}

/// Makes the call as it was written, so that arrays and errors work as they do in the primal.
template <auto Entry, class Struct, class... Stream>
static int copyIrregular(const Struct &Given, const Block &B, Stream... Queue) {
  // The program's own struct can become scalars as long as its address isn't passed on.
  const Struct Parameters = Given;
  WholeCopy *Copy = [](const void *Passed, [[maybe_unused]] void *On) {
    return Entry(static_cast<const Struct *>(Passed), static_cast<Stream>(On)...);
  };
  void *Handle{Queue...};
  if (const int Status = __adpass_cuda_copy_as_written(Copy, &Parameters, Handle, !B.To.Data))
    return Status;
  __adpass_cuda_require_constant(B.From.Data, B.From.Data);
  return 0;
}

template <auto Entry, auto CopyRows, class Struct, class... Stream>
static int copy(const Struct &Given, Stream... Queue) {
  const Block B = Given.read();
  if (!B.Bytes || !B.Rows || !B.Slices)
    return 0;
  if (!isRegular(B.To, B) || !isRegular(B.From, B))
    return copyIrregular<Entry>(Given, B, Queue...);
  const size_t Step = B.To.Height == B.Rows && B.From.Height == B.Rows ? B.Slices : 1;
  int Status = 0;
  for (size_t Slice = 0; Slice < B.Slices && !Status; Slice += Step)
    Status =
        CopyRows(startOf(B.To, Slice), B.To.Pitch, startOf(B.From, Slice), B.From.Pitch, B.Bytes,
                 B.Rows * Step, B.To.Tag, B.From.Tag, B.To.Context, B.From.Context, Queue...);
  return Status;
}

#define COPY_BODY(Name, Struct)                                                                    \
  ADPASS_API int __adpass_body_##Name(const Struct *Given) {                                       \
    return copy<Name, __adpass_copy_rows_##Name>(*Given);                                          \
  }
#define QUEUED_COPY_BODY(Name, Struct)                                                             \
  ADPASS_API int __adpass_body_##Name(const Struct *Given, void *Stream) {                         \
    return copy<Name, __adpass_queue_copy_rows_##Name>(*Given, Stream);                            \
  }
BLOCK_COPIES(COPY_BODY, QUEUED_COPY_BODY)

template <auto FillRows, class... Stream>
static int fill(const Pitched &To, int Byte, const Extent &Size, Stream... Queue) {
  const size_t Step = To.Height == Size.Rows ? Size.Slices : 1;
  // Slices that overlap are an invalid value, and so is a pitch of zero.
  const size_t Pitch = Size.Slices > 1 && Size.Rows > To.Height ? 0 : To.Pitch;
  int Status = 0;
  for (size_t Slice = 0; Slice < Size.Slices && !Status; Slice += Step)
    Status = FillRows(To.Data + Slice * To.Height * Pitch, Pitch, Byte, Size.Bytes,
                      Size.Rows * Step, Queue...);
  return Status;
}

#define FILL_BODY(Name)                                                                            \
  ADPASS_API int __adpass_body_##Name(Pitched To, int Byte, Extent Size) {                         \
    return fill<__adpass_fill_rows_##Name>(To, Byte, Size);                                        \
  }
#define QUEUED_FILL_BODY(Name)                                                                     \
  ADPASS_API int __adpass_body_##Name(Pitched To, int Byte, Extent Size, void *Stream) {           \
    return fill<__adpass_queue_fill_rows_##Name>(To, Byte, Size, Stream);                          \
  }
BLOCK_FILLS(FILL_BODY, QUEUED_FILL_BODY)

ADPASS_API int __adpass_body_cudaMalloc3D(Pitched *Result, Extent Size) {
  const size_t Rows =
      Size.Slices && Size.Rows > SIZE_MAX / Size.Slices ? SIZE_MAX : Size.Rows * Size.Slices;
  char *Data = nullptr;
  size_t Pitch = 0;
  const int Status = __adpass_allocate_rows_cudaMalloc3D(&Data, &Pitch, Size.Bytes, Rows);
  *Result = {Data, Pitch, Size.Bytes, Size.Rows};
  return Status;
}

} // namespace adpass::runtime
