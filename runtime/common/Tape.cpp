#include "common/Tape.h"

namespace adpass::runtime {

void failForTape() {
#ifdef __NVPTX__
  __adpass_fail("out of device heap for the tape; raise cudaLimitMallocHeapSize");
#else
  __adpass_fail("out of memory for the tape");
#endif
}

__attribute__((noinline, cold)) static void grow(Tape *T, size_t Bytes) {
  Chunk *C = acquireChunk(Bytes, T->Chunks);
  if (!C)
    failForTape();
  C->Previous = T->Chunks;
  T->Chunks = C;
  T->Spent = T->used();
  T->Start = T->Top = reinterpret_cast<char *>(C + 1);
  T->End = T->Start + C->Bytes;
}

/// The tape's first \p Bytes follow it in memory.
ADPASS_INLINE void __adpass_tape_open(Tape *T, size_t Bytes) {
  *T = {};
  T->Start = T->Top = reinterpret_cast<char *>(T) + TapeBytes;
  T->End = T->Start + Bytes;
}

ADPASS_API void *__adpass_tape_reserve(Tape *T, size_t Count, size_t Size) {
  size_t Bytes;
  if (__builtin_mul_overflow(Count, Size, &Bytes) || Bytes > SIZE_MAX / 4)
    failForTape();
  Bytes = (Bytes + TapeAlignment - 1) & ~(TapeAlignment - 1);
  if (Bytes > static_cast<size_t>(T->End - T->Top))
    grow(T, Bytes);
  T->Top += Bytes;
  return T->Top - Bytes;
}

/// The same for a loop's arrays. Out of line, it tells the vectoriser that they overlap nothing.
ADPASS_API __attribute__((noinline, malloc)) void *
__adpass_tape_reserve_arrays(Tape *T, size_t Count, size_t Size) {
  return __adpass_tape_reserve(T, Count, Size);
}

ADPASS_INLINE char *__adpass_tape_mark(Tape *T) { return T->Top; }

/// Gives back what was reserved since \p Mark. A piece that was added since is kept for next time.
ADPASS_INLINE void __adpass_tape_rewind(Tape *T, char *Mark) {
  const uintptr_t Offset =
      reinterpret_cast<uintptr_t>(Mark) - reinterpret_cast<uintptr_t>(T->Start);
  T->Top = Offset <= static_cast<uintptr_t>(T->End - T->Start) ? Mark : T->Start;
  T->Kept = nullptr;
}

/// Returns a record of \p Bytes, which \p Call is given when the tape is closed.
ADPASS_API void *__adpass_tape_defer(Tape *T, void (*Call)(Deferred *), size_t Bytes) {
  auto *D = static_cast<Deferred *>(__adpass_tape_reserve(T, 1, Bytes));
  *D = {nullptr, Call};
  (T->LastDeferred ? T->LastDeferred->Next : T->FirstDeferred) = D;
  return T->LastDeferred = D;
}

ADPASS_INLINE void __adpass_tape_run_deferred(Tape *T) {
  for (Deferred *D = T->FirstDeferred; D; D = D->Next)
    D->Call(D);
}

ADPASS_INLINE void __adpass_tape_close(Tape *T) {
  if (T->Chunks)
    releaseChunks(T->Chunks);
}

} // namespace adpass::runtime
