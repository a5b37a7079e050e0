// A window holds one thread's sums for a row of shared shadows, until they are added all at once.
// See pass/lower/TeamWindows.cpp.

#include "common/Tape.h"

#include <sched.h>

namespace adpass::runtime {

constexpr uintptr_t BytesPerLock = 4096, NumLocks = 251;

struct alignas(64) ShadowLock {
  bool Held;
};
inline ShadowLock ShadowLocks[NumLocks];

static bool *lockFor(const void *Shadow) {
  return &ShadowLocks[reinterpret_cast<uintptr_t>(Shadow) / BytesPerLock % NumLocks].Held;
}

ADPASS_API void __adpass_shadow_lock(const void *Shadow) {
  constexpr unsigned Patience = 4096;
  bool *Held = lockFor(Shadow);
  while (__atomic_exchange_n(Held, true, __ATOMIC_ACQUIRE))
    for (unsigned Tries = 0; __atomic_load_n(Held, __ATOMIC_RELAXED); ++Tries)
      if (Tries > Patience)
        sched_yield();
}

ADPASS_API void __adpass_shadow_unlock(const void *Shadow) {
  __atomic_store_n(lockFor(Shadow), false, __ATOMIC_RELEASE);
}

/// A zero may stand where the loop never came: outside the array, or in another thread's part.
template <class T>
__attribute__((noinline)) static void flush(T *Shadow, const T *Sums, size_t Count, bool Locked) {
  for (size_t Done = 0, End = 0; Done < Count; Done = End) {
    const size_t Left = BytesPerLock - reinterpret_cast<uintptr_t>(Shadow + Done) % BytesPerLock;
    End = Done + (Left + sizeof(T) - 1) / sizeof(T);
    End = End < Count ? End : Count;
    if (!Locked) {
      for (size_t I = Done; I < End; ++I)
        if (Sums[I] != 0)
          __atomic_fetch_add(Shadow + I, Sums[I], __ATOMIC_RELAXED);
      continue;
    }
    __adpass_shadow_lock(Shadow + Done);
    for (size_t I = Done; I < End; ++I)
      if (Sums[I] != 0)
        Shadow[I] += Sums[I];
    __adpass_shadow_unlock(Shadow + Done);
  }
}

/// It starts as zeros, and is then closed. A short row's sums lie in some Room on the stack.
template <class T> struct RowWindow {
  T *Shadow, *Sums;
  size_t Bytes;

  size_t offsetOf(const T *Address) const {
    return reinterpret_cast<uintptr_t>(Address) - reinterpret_cast<uintptr_t>(Shadow);
  }

  __attribute__((always_inline)) void close(bool Locked) {
    flush(Shadow, Sums, Bytes / sizeof(T), Locked);
    if (Bytes > WindowRoom)
      __builtin_free(Sums);
    Bytes = 0;
  }

  __attribute__((always_inline)) T *open(T *Start, size_t Length, T *Room, bool Locked) {
    if (Start == Shadow && Length <= Bytes)
      return Sums;
    close(Locked);
    void *Memory =
        Length > WindowRoom ? __builtin_calloc(Length, 1) : __builtin_memset(Room, 0, Length);
    if (!Memory)
      failForTape();
    *this = {Start, static_cast<T *>(Memory), Length};
    return Sums;
  }

  __attribute__((always_inline)) T take(const T *Address) {
    if (__builtin_expect(offsetOf(Address) >= Bytes, true))
      return 0;
    T &Sum = Sums[offsetOf(Address) / sizeof(T)];
    const T Taken = Sum;
    Sum = 0;
    return Taken;
  }
};
static_assert(sizeof(RowWindow<double>) == WindowBytes);

ADPASS_INLINE uint32_t __adpass_window_misses(const RowWindow<char> *W, const char *Start,
                                              size_t Bytes) {
  return W->offsetOf(Start) >= W->Bytes && -W->offsetOf(Start) >= Bytes;
}

#define WINDOWS(T)                                                                                 \
  ADPASS_INLINE void *__adpass_window_open_##T(uint32_t Locked, RowWindow<T> *W, void *Start,      \
                                               size_t Bytes, void *Room) {                         \
    return W->open(static_cast<T *>(Start), Bytes, static_cast<T *>(Room), Locked);                \
  }                                                                                                \
  ADPASS_INLINE void __adpass_window_close_##T(uint32_t Locked, RowWindow<T> *W) {                 \
    W->close(Locked);                                                                              \
  }                                                                                                \
  ADPASS_INLINE T __adpass_window_take_##T(RowWindow<T> *W, const T *Address) {                    \
    return W->take(Address);                                                                       \
  }
WINDOWS(float)
WINDOWS(double)

} // namespace adpass::runtime
