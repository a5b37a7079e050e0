// What the common code needs from the host or the device. The runtime depends on libc alone.
#pragma once

#include "Interface.h"

/// A function that generated code calls.
#define ADPASS_API extern "C"
/// The same, for one that must become part of its caller to be of any use.
#define ADPASS_INLINE extern "C" __attribute__((always_inline))

/// Stops the program with a message.
ADPASS_API [[noreturn]] void __adpass_fail(const char *Message);

ADPASS_API uint64_t __adpass_checkpoint_stride(uint64_t Distance, uint32_t Free);

#ifdef __NVPTX__
ADPASS_API float __adpass_shadow_add_float(float *Address, float Amount);
ADPASS_API double __adpass_shadow_add_double(double *Address, double Amount);
#endif

namespace adpass::runtime {

/// A piece of a tape on the heap. Its bytes follow it.
struct Chunk {
  Chunk *Previous;
  size_t Bytes;
};

/// A chunk of at least \p Needed bytes to follow \p Previous, or null.
Chunk *acquireChunk(size_t Needed, const Chunk *Previous);
void releaseChunks(Chunk *Last);
/// On the host, exchanges the chunks of a tape for one that would have held it all, or for null.
Chunk *mergeChunks(Chunk *Last);

inline Chunk *allocateChunk(size_t Bytes) {
  auto *C = static_cast<Chunk *>(__builtin_malloc(sizeof(Chunk) + Bytes));
  if (C)
    *C = {nullptr, Bytes};
  return C;
}

inline void freeChunks(Chunk *Last) {
  while (Chunk *C = Last) {
    Last = C->Previous;
    __builtin_free(C);
  }
}

/// Adds to a shadow, which may be in a packed struct on the host, or shared on a device.
template <class T> void addToShadow(char *Address, T Amount) {
#ifdef __NVPTX__
  if constexpr (sizeof(T) == sizeof(float))
    __adpass_shadow_add_float(reinterpret_cast<float *>(Address), Amount);
  else
    __adpass_shadow_add_double(reinterpret_cast<double *>(Address), Amount);
#else
  T Sum;
  __builtin_memcpy(&Sum, Address, sizeof(T));
  Sum += Amount;
  __builtin_memcpy(Address, &Sum, sizeof(T));
#endif
}

} // namespace adpass::runtime
