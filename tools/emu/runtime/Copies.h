//===- Copies.h - Copies and fills, as work on a stream -------------------===//

#ifndef ADPASS_TOOLS_EMU_RUNTIME_COPIES_H
#define ADPASS_TOOLS_EMU_RUNTIME_COPIES_H

#include "runtime/Memory.h"
#include "runtime/Streams.h"

namespace adpass::emu {

/// The values of cudaMemcpyKind.
enum class Direction : unsigned { HostToHost, HostToDevice, DeviceToHost, DeviceToDevice, Default };

enum class Side : uint8_t { Pageable, Pinned, Managed, Device, Invalid };

struct Rows {
  const void *Start;
  size_t Pitch, Width, Height;

  char *row(size_t Index) const { return instance<Memory>().storageOf(Start) + Index * Pitch; }
  Side side() const;
};

inline Rows line(const void *Start, size_t Bytes) { return {Start, Bytes, Bytes, 1}; }

/// What a fill writes, again and again.
struct Pattern {
  uint32_t Bits;
  size_t Bytes = 1;

  void repeat(char *Row, size_t Width) const;
};

Status copy(Rows To, Rows From, Direction Kind, Stream *Handle, bool IsAsync);
Status fill(Rows To, Pattern Value, Stream *Handle, bool IsAsync);

} // namespace adpass::emu

/// Defines a copy or fill and its asynchronous form, for both kinds of default stream. \p Body may
/// use `Handle` and `IsAsync`.
#define EMU_TRANSFER(Name, AsyncName, Body, ...)                                                   \
  EMU_ON_STREAM(AsyncName, [&](bool IsAsync) { return Body; }(true), __VA_ARGS__, Stream *Handle)  \
  EMU_EXPORT Status Name(__VA_ARGS__) {                                                            \
    return [&](Stream *Handle, bool IsAsync) { return Body; }(nullptr, false);                     \
  }                                                                                                \
  EMU_EXPORT Status Name##_ptds(__VA_ARGS__) {                                                     \
    return [&](Stream *Handle, bool IsAsync) { return Body; }(orPerThread(nullptr), false);        \
  }

#endif // ADPASS_TOOLS_EMU_RUNTIME_COPIES_H
